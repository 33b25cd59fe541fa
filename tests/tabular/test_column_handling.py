"""Columns keep their meaning from a training file to a model, a new file or a streamed file."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from openpyxl import Workbook
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

from nervura import NervuraError, TableEncoder, apply_table, load, map_table, read_table, save
from nervura.cli import main
from nervura.datasets import POVERTY
from nervura.io.tables import ReadOptions, chunks, open_table
from nervura.tabular.progress import ignore_progress
from nervura.tabular.reading import derive_model_options, fit_encoder, override_options
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.streaming import sampling
from nervura.tabular.streaming.executors import open_chunked_table

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def enable_streaming(monkeypatch):
    def set_limits(chunk_bytes, sample_size):
        monkeypatch.setattr(chunks, "STREAMING_MIN_BYTES", 0)
        monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
        monkeypatch.setattr(sampling, "MAX_SAMPLE_ROWS", sample_size)

    return set_limits


def write_text(text, name="table.csv", encoding="utf-8"):
    Path(name).write_text(text, encoding)
    return name


def write_workbook(rows, number_format):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    for (cell,) in workbook.active.iter_rows(min_row=2, max_col=1):
        cell.number_format = number_format
    workbook.save("table.xlsx")
    return "table.xlsx"


def read_for_model(training, new, **reading):
    """Read `new` as `apply` would for a model that was trained on `training`."""
    options = ReadOptions(**reading)
    table = open_table(training, options)
    encoder = fit_encoder(TableEncoder(categories="use"), table)
    stored = derive_model_options(options, table, encoder)
    return open_table(new, override_options(stored, encoder.schema_, {}, new))


def test_durations_are_seconds_in_every_format():
    durations = [timedelta(hours=25, seconds=7), timedelta(minutes=90), timedelta(seconds=5)]
    sources = [
        write_workbook([("talk", "calls"), *zip(durations, [3, 1, 8], strict=True)], "[h]:mm:ss"),
        write_text("talk,calls\n25:00:07,3\n1:30:00,1\n0:00:05,8\n"),
        pl.DataFrame({"talk": durations}),
    ]
    for source in sources:
        table = open_table(source, ReadOptions())
        assert table.frame["talk"].to_list() == [90_007, 5400, 5]
        assert fit_encoder(TableEncoder(), table).schema_["talk"].type == "duration"
    assert read_table(write_text("opens,x\n9:30,1\n18:00,2\n"))["opens"].dtype == pl.String
    new = read_for_model(sources[0], write_text("talk,calls\n2:00:00,1\n"))
    assert new.frame["talk"].item() == 7200


@pytest.mark.parametrize(
    ("training_cells", "expected"),
    [("0.05 0.12 0.3", 0.195), ("5% 12% 30%", 19.5), ("5 12 30.5", 19.5), ("0.1% 0.3%", 19.5)],
)
def test_new_percentages_have_the_unit_of_the_training_table(training_cells, expected):
    lines = [f"{cell},{index}" for index, cell in enumerate(training_cells.split())]
    training = write_text("\n".join(["discount,staff", *lines]), "training.csv")
    for new in (
        write_text("discount,staff\n19.5%,1\n"),
        write_workbook([("discount", "staff"), (0.195, 1)], "0.0%"),
    ):
        assert read_for_model(training, new).frame["discount"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("levels", "is_level"),
    [("APAC EMEA", True), ("Europe Asia", True), ("BR US GB", True), ("MALE FEMALE", False)],
)
def test_na_is_a_level_among_regions(levels, is_level):
    lines = [f"{level},{index}" for index, level in enumerate([*levels.split(), "NA"] * 3)]
    training = write_text("\n".join(["zone,x", *lines]), "training.csv")
    assert ("NA" in read_table(training)["zone"]) == is_level
    assert (
        "NA" in read_for_model(training, write_text("zone,x\nNA,1\n")).frame["zone"]
    ) == is_level


def test_frame_with_digit_and_letter_levels_has_a_category():
    table = open_table(pl.DataFrame({"class": ["1", "2", "1", "2", "U"] * 4}), ReadOptions())
    assert fit_encoder(TableEncoder(), table).schema_["class"].levels == ("1", "2", "U")


def test_advice_does_not_declare_a_value_missing():
    with pytest.raises(NervuraError, match="Correct the file") as error:
        read_table(write_text("lead,x\n1.5,1\n2.5,2\n<0.5,3\n4,4\n"))
    assert "missing" not in str(error.value)


@pytest.mark.parametrize(
    ("training_areas", "new_text", "expected"),
    [
        ([1200, 5051, 8775], "area;rooms\n2.500;3\n", 2500),
        ([1200, 5051, 8775], "area,rooms\n2.500,3\n", 2500),
        ([1.25, 3.5, 4.75], "area;rooms\n2.500;3\n", 2.5),
        ([1.25, 3.5, 4.75], "area;rooms\n2,500;3\n", 2.5),
        ([1.25, 70.5, 8775.5], "area;rooms\n2.500;3\n", None),
    ],
)
def test_training_range_settles_an_ambiguous_number(training_areas, new_text, expected):
    pl.DataFrame({"area": training_areas, "rooms": [1.5, 3, 4]}).write_csv("training.csv")
    if expected is None:
        with pytest.raises(NervuraError, match="decimal mark or a thousands separator"):
            read_for_model("training.csv", write_text(new_text))
    else:
        assert read_for_model("training.csv", write_text(new_text)).frame["area"].item() == expected


@pytest.mark.parametrize(
    ("reading", "title"),
    [
        ({"encoding": "cp1252", "delimiter": ";"}, ""),
        ({"encoding": "cp1251", "delimiter": "^", "header_line": 2}, "Report^2020\n"),
    ],
)
def test_new_file_is_read_with_its_own_or_the_training_options(reading, title):
    city = "São Paulo" if reading["encoding"] == "cp1252" else "Уфа"
    text = f"city,x\n{city},1\nRio,2\nRio,3\n"
    training_text = title + text.replace(",", reading["delimiter"])
    training = write_text(training_text, "training.csv", reading["encoding"])
    for new in training, write_text(text):
        frame = read_for_model(training, new, **reading).frame
        assert frame.to_dict(as_series=False) == {"city": [city, "Rio", "Rio"], "x": [1, 2, 3]}


def test_one_refund_changes_only_its_row(rng):
    sizes = np.repeat([5.0, 8.0], 300)
    frame = pl.DataFrame(
        {"spend": rng.lognormal(sizes, 0.5), "orders": rng.normal(sizes, 0.5).round(1)}
    )
    before = map_table(frame).rows[1:]
    frame[0, "spend"] = -1
    after = map_table(frame).rows[1:]
    assert adjusted_rand_score(before["group"], after["group"]) > 0.98
    assert (before["unusual"] != after["unusual"]).sum() <= 3


def test_described_columns_are_profiled_but_their_levels_are_not_saved(rng):
    frame = pl.DataFrame(rng.normal(size=(120, 5)), list("abcde")).with_columns(
        referrer=pl.Series(rng.choice(["ann@example.com", "bob@example.com"], 120))
    )
    result = map_table(frame, describe="e", groups=2)
    assert_frame_equal(result.rows, map_table(frame.drop("e"), groups=2).rows)
    save(result.model, "model.nervura")
    assert b"example.com" not in Path("model.nervura").read_bytes()
    for encoder in result.model.encoder, apply_table(load("model.nervura"), frame).model.encoder:
        assert [column.name for column in encoder.shown_] == ["e", "referrer"]
    assert "ann@example.com" in result.to_html()


def test_flags_reach_the_model_and_a_set_aside_column_names_its_flag(rng, capsys):
    pl.DataFrame(
        {
            "zone_id": rng.integers(1, 9, 90),
            "sales": rng.lognormal(8, 2, 90),
            "rent": rng.normal(size=90),
            "age": rng.normal(size=90),
            "size": rng.choice(["S", "M", "L"], 90),
        }
    ).write_csv("table.csv")
    flags = "--type size=ordinal:S,M,L --scale sales=linear --weight rent=2 --describe age"
    with pytest.raises(SystemExit) as exit_info:
        main(["map", "table.csv", *flags.split()])
    assert not exit_info.value.code
    assert "--type zone_id=number" in " ".join(capsys.readouterr().out.split())
    schema = load("table-map/model.nervura").encoder.schema_
    assert (schema["size"].levels, schema["sales"].scale) == (("S", "M", "L"), "linear")
    assert (schema["rent"].weight, schema["age"].role) == (2, "describe")


def test_streamed_column_with_eight_spikes_flags_all_of_them(rng, enable_streaming):
    spike_rows = rng.choice(20_000, 8, replace=False)
    errors = np.zeros(20_000, int)
    errors[spike_rows] = 500
    frame = pl.DataFrame(rng.normal(size=(20_000, 2)), ["a", "b"]).with_columns(errors=errors)
    frame.write_csv("table.csv", float_precision=4)
    enable_streaming(100_000, 500)
    assert map_table("table.csv").rows["unusual"][spike_rows].all()


def test_streamed_sorted_table_keeps_only_countries(enable_streaming):
    names = [*read_table(POVERTY)["country"][:20], "World", "Euro area"]
    frame = pl.DataFrame({"place": np.repeat(names, 30), "x": np.sin(np.arange(660)).round(4)})
    frame.write_csv("table.csv")
    whole = map_table("table.csv", countries_only=True)
    enable_streaming(400, 10**6)
    streamed = map_table("table.csv", countries_only=True)
    assert streamed.summary["rows"] == 600
    assert_frame_equal(streamed.rows, whole.rows)


def test_column_that_is_empty_in_a_chunk_does_not_shift_the_others(enable_streaming):
    lines = [f"{'' if 100 < i < 250 else i % 7},{i % 11}.5,{i % 13}" for i in range(300)]
    path = write_text("\n".join(lines))
    enable_streaming(400, 10**6)
    with open_chunked_table(path, ReadOptions(), None) as source:
        sample = sampling.sample_chunks(source, RowFilter(), 0, ignore_progress)
    assert_frame_equal(sample.table.frame, read_table(path))
