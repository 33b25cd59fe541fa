"""A run replaces only the files that the same command wrote and that nobody has edited."""

from pathlib import Path

import polars as pl
import pytest
from support.samples import make_shops

from nervura import NervuraError, map_table


def append_line(path):
    edited = Path(path).read_bytes() + b"\n"
    Path(path).write_bytes(edited)
    return edited


@pytest.mark.parametrize("name", ["rows.csv", "report.html", "summary.json", "model.nervura"])
def test_map_replaces_an_edited_file_only_with_force(run_cli, name):
    run_cli("map", "shops.csv")
    edited = append_line(path := Path("shops-map", name))
    status, _, (error,) = run_cli("map", "shops.csv")
    assert (status, path.read_bytes()) == (1, edited)
    assert f'{name}" has been edited' in error
    assert "--force" in error
    assert run_cli("map", "shops.csv", "--force")[0] == 0
    assert path.read_bytes() != edited
    assert run_cli("map", "shops.csv")[0] == 0


@pytest.mark.parametrize("name", ["shops-scored.csv", "shops-scored.html"])
def test_apply_replaces_an_edited_file_only_with_force(run_cli, name):
    run_cli("map", "shops.csv")
    command = "apply", "shops-map", "shops.csv"
    for flags in ["--report"], [], ["--report"]:
        assert run_cli(*command, *flags)[0] == 0
    edited = append_line(name)
    assert "has been edited" in run_cli(*command, "--report")[2][0]
    assert Path(name).read_bytes() == edited
    assert run_cli(*command, "--report", "--force")[0] == 0


def test_other_commands_do_not_replace_a_map(run_cli):
    run_cli("map", "shops.csv")
    errors = run_cli("train", "shops.csv", "--target", "region", "--out", "shops-map")[2]
    assert "holds the results of `nervura map`" in errors[0]
    errors = run_cli("apply", "shops-map", "shops.csv", "--out", "shops-map/rows.csv")[2]
    assert "already exists" in errors[0]


def test_force_replaces_neither_the_input_nor_a_directory(run_cli):
    run_cli("map", "shops.csv")
    for output in "shops.csv", "shops-map", ".":
        assert run_cli("apply", "shops-map", "shops.csv", "--out", output, "--force")[0] == 1
    assert pl.read_csv("shops.csv").equals(make_shops())


def test_write_names_its_own_parameter(tmp_path):
    result = map_table(make_shops())
    result.write(tmp_path)
    append_line(tmp_path / "rows.csv")
    with pytest.raises(NervuraError, match="force=True"):
        result.write(tmp_path)
    result.write(tmp_path, force=True)


def test_a_rerun_removes_outdated_tables_unless_they_were_edited(run_cli):
    run_cli("map", "shops.csv", "--format", "xlsx", "--neighbors", "2", "--keep", "staff")
    assert pl.read_csv("shops-map/rows.csv")["staff"].equals(make_shops()["staff"])
    append_line("shops-map/rows.xlsx")
    assert run_cli("map", "shops.csv")[0] == 0
    assert sorted(path.name for path in Path("shops-map").glob("*s.[cx]*")) == [
        "rows.csv",
        "rows.xlsx",
    ]


def test_apply_names_its_files_after_the_output(run_cli):
    run_cli("map", "shops.csv")
    flags = "--out new.parquet --format xlsx --neighbors 2 --report --keep all"
    assert run_cli("apply", "shops-map", "shops.csv", *flags.split())[0] == 0
    assert len([*Path().glob("new*")]) == 5
    assert pl.read_parquet("new.parquet")["staff"].equals(make_shops()["staff"])
    assert len(pl.read_parquet("new-neighbors.parquet")) == 180
