"""config.toml reproduces a run, and its edits reach the model."""

import json
import re
import tomllib
from pathlib import Path

import polars as pl
import pytest
from support.samples import make_shops

from nervura import NervuraWarning, apply_table, load, map_table
from nervura.datasets import POVERTY
from nervura.tabular.mapping import groupings

CONFIG = Path("shops-map/config.toml")
RERUN = "map", "shops.csv", "--config", str(CONFIG)


def edit_config(old, new):
    text = CONFIG.read_text("utf-8")
    assert old in text
    CONFIG.write_text(text.replace(old, new), "utf-8")


def rename_first_group(name):
    automatic_name = load("shops-map/model.nervura").group_names[0]
    edit_config(f'= "{automatic_name}"', f"= {json.dumps(name)}")
    return automatic_name


def read_groups(path):
    return pl.read_csv(path)["group"]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--groups 4 --shape 4x6 --toroid --metric manhattan --seed 3 --ignore margin --no-rows "
        "--leave-out region=North --missing 75 --keep visits --format parquet --neighbors 2",
        "--use staff,region,visits --weight staff=2 --scale visits=log --describe margin "
        "--type region=ordinal:North,East,South --name opened",
    ],
)
def test_the_file_alone_reproduces_the_run(run_cli, flags):
    assert run_cli("map", "shops.csv", *flags.split())[0] == 0
    assert run_cli(*RERUN, "--out", "again")[0] == 0
    map_table("shops.csv", config=CONFIG).write("python")
    for directory in Path("again"), Path("python"):
        assert len([*directory.iterdir()]) == len([*CONFIG.parent.iterdir()])
        for name in "rows.csv", "config.toml":
            assert (directory / name).read_text("utf-8") == CONFIG.with_name(name).read_text(
                "utf-8"
            )


def test_train_reruns_from_its_edited_file(run_cli):
    run_cli("train", "shops.csv", "--target", "region", "--ignore", "margin", "--budget", "0.01")
    path = Path("shops-model/config.toml")
    staff = '[schema.columns.staff]\ntype = "number"\nrole = '
    text = path.read_text("utf-8").replace(f'{staff}"feature"', f'{staff}"unused"')
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert run_cli("train", "shops.csv", "--config", str(path))[0] == 0
    summary = json.loads(Path("shops-model/summary.json").read_text())
    usage = {column["name"]: column["used"] for column in summary["columns"]}
    assert (summary["target"], usage["staff"], usage["visits"]) == ("region", False, True)
    assert "margin" not in usage
    assert run_cli("train", "shops.csv")[0] == 2


def test_renamed_groups_reach_apply(run_cli):
    run_cli("map", "shops.csv")
    before, name = read_groups("shops-map/rows.csv"), 'São "A" \\ <b>'
    expected = before.replace(rename_first_group(name), name)
    assert name in expected
    assert run_cli("apply", "shops-map", "shops.csv", "--config", str(CONFIG))[0] == 0
    assert read_groups("shops-scored.csv").equals(expected)
    assert "has been edited" in run_cli("map", "shops.csv")[2][0]
    for _ in range(2):
        assert name in run_cli(*RERUN)[1]
    assert read_groups("shops-map/rows.csv").equals(expected)
    model = load("shops-map/model.nervura")
    assert apply_table(model, make_shops()[40:]).rows["group"].equals(expected[40:])


def test_a_name_whose_group_is_gone_is_reported_and_kept(run_cli):
    run_cli("map", "shops.csv")
    automatic_name = rename_first_group("Flagships")
    with pytest.warns(NervuraWarning, match='not in this map: "Flagships"'):
        result = map_table("shops.csv", config=CONFIG, groups=1)
    assert "Flagships" not in result.model.group_names
    result.write("shops-map")
    groups = tomllib.loads(CONFIG.read_text("utf-8"))["groups"]
    assert (groups["count"], groups["names"][automatic_name]) == (1, "Flagships")


def test_edits_apply_and_flags_override_or_extend_them(run_cli):
    run_cli("map", "shops.csv", "--seed", "3", "--ignore", "margin", "--lattice", "rectangular")
    edit_config("[schema.columns.staff]", "[schema.columns.staff]\nweight = 3")
    assert run_cli(*RERUN, "--seed", "0", "--ignore", "visits", "--lattice", "hexagonal")[0] == 0
    model = load("shops-map/model.nervura")
    assert (model.som.random_state, model.som.lattice) == (0, "hexagonal")
    assert model.encoder.schema_["staff"].weight == 3
    assert not {"margin", "visits"} & model.encoder.roles_.keys()


def test_the_page_has_the_file_without_its_groups(run_cli):
    run_cli("map", "shops.csv", "--ignore", "margin")
    automatic_name = rename_first_group("Flagships")
    page = map_table("shops.csv", config=CONFIG).to_html()

    def read_json(key):
        matches = re.finditer(f'"{key}": ?', page)
        return [json.JSONDecoder().raw_decode(page, match.end())[0] for match in matches]

    expected = tomllib.loads(CONFIG.read_text("utf-8"))
    del expected["groups"]
    assert tomllib.loads(read_json("config")[0]) == expected
    assert any(automatic_name in names for names in read_json("automaticNames"))


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize("sample_size", [100, 10_000])
def test_a_count_that_the_page_offers_has_the_same_groups_in_a_rerun(monkeypatch, sample_size):
    monkeypatch.setattr(groupings, "MAX_ALTERNATIVE_ROWS", sample_size)
    offered = map_table(POVERTY)._analysis.groupings
    for count in 2, 6:
        rerun = map_table(POVERTY, groups=count)._analysis.groupings
        for other_count, grouping in rerun.items():
            assert grouping.names == offered[other_count].names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[groups\n", "line 1"),
        ("group = 3", 'has the key "group"'),
        ("groups = 3", "must be a table"),
        ("[groups]\ncount = 99", "groups must be"),
        ('[groups.names]\n"A" = ""', "non-empty text"),
        ("[options]\ntarget = 'a'", '"target" is not an option'),
        ("[options]\nignore = 3", "ignore must be"),
        ("[options]\nwith_rows = 'no'", "with_rows must be"),
        ("[options.som]\nsize = 3", '"som.size" is not an option'),
        ("[schema.columns.staff]\nrole = 'main'", 'role of column "staff"'),
    ],
)
def test_an_invalid_file_is_named_with_its_fault(run_cli, text, message):
    Path("c.toml").write_text(text)
    status, _, (error,) = run_cli("map", "shops.csv", "--config", "c.toml")
    assert status == 1
    assert '"c.toml" is not a valid configuration' in error
    assert message in error
