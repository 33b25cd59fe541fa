"""Without rows, no shared output reveals a level or a statistic of under five rows."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from sklearn.metrics import adjusted_rand_score

from nervura import NervuraError, apply_table, load, map_table, train_table
from nervura.io.tables import chunks

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
ROW_COUNT, SALARY = 200, 987654.321
SHARED_FILES = "report.html", "summary.json", "model.nervura", "config.toml"


def make_staff():
    """Row 0 has an extreme salary and an invalid date, and rows 0 to 3 a rare level and word."""
    rng = np.random.default_rng(0)
    teams = rng.integers(0, 2, ROW_COUNT)
    topics = np.array(
        ["likes to write code and review the tests", "likes to call and visit a client"]
    )
    frame = pl.DataFrame(
        {
            "employee": [f"Person {index}" for index in range(ROW_COUNT)],
            "salary": np.r_[SALARY, (50_000 + 20_000 * teams + rng.normal(0, 3000, ROW_COUNT))[1:]],
            "hours": 30 + 10 * teams + rng.normal(size=ROW_COUNT),
            "years": 3 + 8 * teams + rng.normal(size=ROW_COUNT),
            "referrer": [f"p{index}@corp.example" for index in rng.permutation(ROW_COUNT) // 4],
            "leave": ["Oncology"] * 4 + [["none taken", "parental"][team] for team in teams[4:]],
            "hired": ["suspended"]
            + [f"2020-01-{1 + index % 28:02}" for index in range(1, ROW_COUNT)],
            "note": [f"{topics[team]} for {index} days" for index, team in enumerate(teams)],
        }
    )
    return frame.with_columns(pl.col("note") + pl.Series([" zanzibar"] * 4 + [""] * 196))


def find_secrets(content):
    return re.findall(
        rb"(?i)corp\.example|oncology|zanzibar|suspended|person \d|(?<![\d.])987,?6[5-7]\d", content
    )


def read_payload(page):
    start = re.search(r'<script[^>]*type="application/json"[^>]*>', page).end()
    return json.JSONDecoder().raw_decode(page, start)[0]


@pytest.mark.parametrize(
    ("options", "is_streamed"),
    [
        ({}, False),
        ({"categories": "use", "leave_out": "Person 9"}, False),
        ({"categories": "use", "groups": 8}, True),
        ({"use": ["salary", "note"], "describe": ["leave", "employee"]}, False),
        ({"scales": {"salary": "linear"}, "som": {"final_radius": 0.1}}, False),
        ({"som": {"training": "online", "neighborhood": "mexican_hat"}}, False),
    ],
)
def test_no_output_has_the_values_of_few_rows(tmp_path, monkeypatch, options, is_streamed):
    if is_streamed:
        monkeypatch.setattr(chunks, "STREAMING_MIN_BYTES", 0)
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 5000)
    make_staff().write_csv(path := tmp_path / "staff.csv")
    result = map_table(path, with_rows=False, **options)
    result.write(tmp_path)
    assert find_secrets((tmp_path / "rows.csv").read_bytes())
    for name in SHARED_FILES:
        given = [b"Person 9"] if name == "config.toml" and "leave_out" in options else []
        assert find_secrets((tmp_path / name).read_bytes()) == given, name

    model = load(tmp_path / "model.nervura")
    X, salary_z = model.encoder.transform(make_staff()), model.encoder.transform(make_staff())[0, 0]
    # One of five rows moves a mean at most a fifth of the way from the other four.
    limit = X[1:, 0].max() + (salary_z - X[1:, 0].max()) / 5
    (partition,) = model.clusterer.partitions_.values()
    group_prototypes = partition.donors if hasattr(partition, "donors") else partition.prototypes
    for prototypes in model.som.prototypes_, model.detector.prototypes_, group_prototypes:
        assert prototypes[:, 0].max() <= limit
    for name, array in safetensors.numpy.load_file(tmp_path / "model.nervura").items():
        for value in SALARY, salary_z:
            assert not np.isclose(array, value, rtol=1e-6, atol=0).any(), name

    assert model.encoder.schema_["salary"].range[1] < SALARY / 2

    payload = read_payload(result.to_html())
    small_units = np.flatnonzero(np.array(payload["hitCounts"]) < 5)
    assert len(small_units)
    for unit in small_units:
        assert payload["meanAnomalyScores"][unit] is None
        for column in payload["columns"]:
            if column["kind"] == "numeric":
                assert not column["sums"][unit]
            else:
                assert not any(column["levelCounts"][unit])


def test_few_distant_rows_form_no_group():
    X = np.random.default_rng(0).normal(size=(100, 3))
    X[:50] += 6
    X[:4] += 40
    assert map_table(X, groups=3).model.group_sizes.min() == 4
    assert map_table(X, groups=3, with_rows=False).model.group_sizes.min() >= 5


def test_a_group_has_no_median_of_few_values():
    frame = make_staff().select("salary", "hours", "years")
    model = map_table(frame, groups=2).model
    new_rows = frame.filter((pl.col("hours") < 35) == (frame["hours"][0] > 35)).vstack(frame[0])
    groups = apply_table(model, new_rows, with_rows=False).summary["groups"]
    assert min(group["rows"] for group in groups) < 5
    for group in groups:
        assert (group["medians"]["salary"] is None) == (group["rows"] < 5)


@pytest.mark.parametrize("options", [{}, {"categories": "use"}, {"use": ["note"], "groups": 2}])
def test_apply_hides_levels_that_are_rare_in_the_new_table(options):
    model = map_table(pl.concat([make_staff()[:5]] * 3 + [make_staff()[5:]]), **options).model
    model = replace(model, group_names=list(map(str, range(len(model.group_names)))))
    result = apply_table(model, make_staff(), with_rows=False)
    assert find_secrets((result.to_html() + json.dumps(result.summary)).encode()) == []


def test_warnings_quote_no_cell_of_an_ignored_column(tmp_path):
    (path := tmp_path / "t.csv").write_text(make_staff().write_csv() + "Person 1: on leave\n")
    result = map_table(path, ignore="employee")
    assert "Person 1" in str(list(map(str, result.diagnostics)))
    assert "Person 1" not in result.to_html() + json.dumps(result.summary)


def test_a_default_model_has_no_levels_of_unused_columns(tmp_path):
    map_table(make_staff(), categories="show").write(tmp_path / "map")
    train_table(make_staff(), "hours", use=["years"], budget=0.01).write(tmp_path / "train")
    for path in [*tmp_path.glob("*/model.nervura"), *tmp_path.glob("*/config.toml")]:
        assert find_secrets(path.read_bytes()) == [], path


def test_smoothing_keeps_the_groups_and_the_alarms():
    frame = make_staff().select("salary", "hours", "years")
    full, private = (map_table(frame, with_rows=flag).rows for flag in (True, False))
    assert adjusted_rand_score(full["group"], private["group"]) > 0.95
    assert private["unusual"][0]
    assert (full["unusual"] != private["unusual"]).sum() <= 1


def test_a_table_of_under_five_rows_is_refused():
    with pytest.raises(NervuraError, match="at least 5"):
        map_table(make_staff()[4:8], with_rows=False)
