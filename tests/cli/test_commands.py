"""The commands, run as a user runs them."""

import csv
import io
import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from support.samples import make_shops

from nervura import SOM, load, save
from nervura.datasets.glyphs import render_glyph
from nervura.datasets.mosaics import compute_pixel_accuracy, make_texture_mosaic
from nervura.demos import DEMOS

MAP_FILES = [
    "checksums.json",
    "config.toml",
    "model.nervura",
    "report.html",
    "rows.csv",
    "summary.json",
]


def read_directory(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def test_map_writes_its_files_and_apply_reproduces_its_rows(run_cli):
    status, output, errors = run_cli("map", "shops.csv")
    assert (status, errors, sorted(read_directory("shops-map"))) == (0, [], MAP_FILES)
    assert "Read 90 rows" in output
    assert "São Loja 7: staff is 75" in output
    assert run_cli("apply", "shops-map/model.nervura", "shops.csv", "--report")[0] == 0
    assert Path("shops-scored.csv").read_bytes() == Path("shops-map/rows.csv").read_bytes()
    assert "look like the old ones" in Path("shops-scored.html").read_text("utf-8")


def test_map_and_apply_mention_the_rows_that_got_no_group(run_cli):
    numbers = pl.col("staff", "rent", "margin", "visits")
    make_shops().with_columns(pl.when(pl.int_range(90) >= 2).then(numbers)).write_csv("blank.csv")
    assert "2 rows got no group" in run_cli("map", "blank.csv")[1]
    assert "2 rows got no group" in Path("blank-map/report.html").read_text("utf-8")
    assert "2 rows got no group" in run_cli("apply", "blank-map", "blank.csv")[1]
    assert "no group" not in run_cli("apply", "blank-map", "shops.csv")[1]


def test_flags_reach_the_model_and_the_summary(run_cli):
    flags = (
        "--groups 4 --shape 4x6 --lattice rectangular --toroid --metric manhattan --training online"
    )
    table_flags = (
        "--ignore margin,visits --leave-out region=North --delimiter , --header-line 1 --out output"
    )
    assert run_cli("map", "shops.csv", *flags.split(), *table_flags.split())[0] == 0
    model, summary = (
        load("output/model.nervura"),
        json.loads(Path("output/summary.json").read_text()),
    )
    assert (len(model.group_names), model.som.shape, model.som.metric, model.som.training) == (
        4,
        (4, 6),
        "manhattan",
        "online",
    )
    assert [column["name"] for column in summary["columns"] if column["used"]][:2] == [
        "staff",
        "rent",
    ]
    assert (
        summary["rows"],
        summary["reading"]["rows_left_out"],
        summary["reading"]["delimiter"],
    ) == (60, 30, ",")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("map", "Missing argument"),
        ("map absent.csv", "No such file"),
        ("map .", "contains no text files"),
        ("map shops.csv --use size", 'no column "size"'),
        ("map shops.csv --use shop --ignore shop", '"shop" is ignored'),
        ("map shops.csv --groups 99", "--groups must be"),
        ("map shops.csv --groups two", "valid integer"),
        ("map shops.csv --shape big", "such as 8x12"),
        ("map shops.csv --shape 9000x9000", "exceeds the limit"),
        ("map shops.csv --metric taxi", "metric must be one of"),
        ("map shops.csv --seed -1", "--seed must be"),
        ("map shops.csv --encoding klingon", "--encoding klingon is not a known encoding"),
        ("map shops.csv --encoding ascii", "invalid in the encoding ascii"),
        ("map shops.csv --delimiter ;", "Check the delimiter"),
        ("map shops.csv --date staff", "can be parsed as a date"),
        ("map shops.csv --date-format %Q", "--date-format"),
        ("map shops.csv --header-line 500", "--header-line 500 is a blank line"),
        ("map shops.csv --out shops.csv", "is a file"),
        ("map shops.csv --countries-only", "Remove --countries-only"),
        ("map shops.csv --epochs -1", "--epochs must be"),
        ("map shops.csv --leave-out nobody", "Pass --leave-out"),
        ("train shops.csv --target region --select 0", "--select must be"),
        ("train shops.csv --target region --task number", "change --task"),
        ("apply shops.csv shops.csv", "not a nervura model"),
        ("apply plain shops.csv", "not a table model"),
        ("demo riches", "one of poverty"),
    ],
)
def test_invalid_input_prints_one_error_line_and_writes_nothing(run_cli, arguments, message):
    save(SOM(), "plain")
    status, _, errors = run_cli(*arguments.split())
    assert status != 0
    assert len(errors) == 1
    assert message in errors[0]
    assert sorted(read_directory(".")) == ["plain", "shops.csv"]


def test_warnings_name_flags_in_the_terminal_the_summary_and_the_report(run_cli):
    make_shops().with_columns(grade=pl.int_range(90) % 3).write_csv("grades.csv")
    _, output, _ = run_cli("train", "grades.csv", "--target", "grade", "--budget", "0.01")
    files = read_directory("grades-model")
    for text in output, files["summary.json"].decode(), files["report.html"].decode():
        assert "pass --task number" in text
    run_cli("map", "shops.csv")
    assert "<code>--header-line</code>" in Path("shops-map/report.html").read_text("utf-8")


def test_own_output_is_replaced_atomically_and_foreign_files_are_kept(run_cli):
    run_cli("map", "shops.csv")
    original = read_directory("shops-map")
    assert run_cli("map", "shops.csv", "--use", "nothing")[0] == 1
    assert read_directory("shops-map") == original
    assert run_cli("map", "shops.csv", "--groups", "2")[0] == 0
    assert all(read_directory("shops-map")[name] != original[name] for name in MAP_FILES)
    for name in MAP_FILES:
        Path("foreign").mkdir(exist_ok=True)
        Path("foreign", name).write_text("user data")
        assert "already exists" in run_cli("map", "shops.csv", "--out", "foreign")[2][0]
        assert read_directory("foreign") == {name: b"user data"}
        Path("foreign", name).unlink()
    assert run_cli("apply", "shops-map", "shops.csv", "--out", "shops.csv")[0] == 1


def test_user_text_is_escaped_in_the_terminal_and_the_csv(run_cli):
    frame = make_shops().rename({"shop": "=who", "staff": "@[bold]staff"})
    for row, name in {1: "=1+1", 2: "+1", 3: "-x", 4: "@a", 7: "[/red]\x1b[2Jodd"}.items():
        frame[row, "=who"] = name
    frame.write_csv("shops.csv")
    _, output, _ = run_cli("map", "shops.csv")
    assert "[/red] [2Jodd: @[bold]staff is 75" in output
    with Path("shops-map/rows.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert [header[0], *(row[0] for row in rows[1:5])] == ["'=who", "'=1+1", "'+1", "'-x", "'@a"]
    assert rows[7][5].startswith("'@")
    assert pl.read_csv("shops-map/rows.csv").dtypes[1:4:2] == [pl.Int64, pl.Float64]


def test_output_is_independent_of_locale_and_thread_count(run_cli):
    run_cli("map", "shops.csv")
    locale = {"LC_ALL": "pt_BR.ISO-8859-1", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    threads = {"LOKY_MAX_CPU_COUNT": "1", "POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "nervura", "map", "shops.csv", "--out", "other"]
    subprocess.run(command, env=os.environ | locale | threads, check=True, capture_output=True)
    assert read_directory("other") == read_directory("shops-map")


def test_help_imports_neither_numba_nor_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "nervura", "map", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--groups" in process.stdout
    assert not {"numba", "sklearn"} & {line.split()[-1] for line in process.stderr.splitlines()}


def test_map_does_not_import_the_supervised_models(run_cli):
    command = [sys.executable, "-X", "importtime", "-m", "nervura", "map", "shops.csv"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.split()[-1] for line in process.stderr.splitlines()}
    assert "nervura.maps.clusterer" in modules
    assert not {"sklearn.ensemble", "nervura.perceptrons.mlp"} & modules


def test_train_writes_its_files_and_apply_predicts(run_cli):
    assert (
        "The model has an accuracy of"
        in run_cli("train", "shops.csv", "--target", "region", "--budget", "0.01")[1]
    )
    assert {path.name for path in Path("shops-model").iterdir()} == {
        "config.toml",
        "checksums.json",
        "report.html",
        "summary.json",
        "model.nervura",
    }
    for _ in range(2):  # The second run replaces the first one's output.
        assert run_cli("apply", "shops-model", "shops.csv")[0] == 0
    assert (pl.read_csv("shops-scored.csv")["prediction"] == make_shops()["region"]).mean() > 0.97


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_parse_prints_a_tree_or_a_correction(run_cli, encoding):
    Path("g.cfg").write_bytes("S -> 'é' S 'b' | '[' # é\r\n".encode(encoding))
    assert run_cli("parse", "g.cfg", "é[b")[1] == "(S é (S [) b)\n"
    assert 'substitute "b" for "x" at position 3' in run_cli("parse", "g.cfg", "é[x")[1]
    assert run_cli("parse", "chromosome", "cadacada")[1].startswith("(S (A c")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("token", "separator"), [("é", ""), ("josé", " ")])
def test_parse_decodes_and_normalizes_standard_input(
    run_cli, monkeypatch, encoding, token, separator
):
    Path("g.cfg").write_text(f"S -> '{token}' 'b'", "utf-8")
    lines = f"{token}{separator}b\r{unicodedata.normalize('NFD', token)}{separator}b\r\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode(encoding))))
    assert run_cli("parse", "g.cfg")[1] == f"(S {token} b)\n" * 2


@pytest.mark.parametrize(
    "name", [n for n, demo in DEMOS.items() if demo.module and not demo.requires_data]
)
def test_demo_writes_a_figure_and_can_be_rerun(run_cli, name):
    status, output, _ = run_cli("demo", name)
    path = Path(output.splitlines()[-1].removeprefix("Open "))
    assert status == 0
    assert np.asarray(Image.open(path).convert("L")).std() > 10
    if name in ("dice", "arm"):
        assert run_cli("demo", name)[0] == 0


def test_demo_without_its_data_names_the_source(run_cli):
    assert "UCI Machine Learning Repository" in run_cli("demo", "radar")[2][0]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_segment_writes_an_indexed_image_of_the_input_size(run_cli, dtype):
    image, expected_labels = make_texture_mosaic(3)
    Image.fromarray((image[:, :350] * np.iinfo(dtype).max).astype(dtype)).save("p.png")
    assert run_cli("segment", "p.png", "--segments", "3")[0] == 0
    labels = Image.open("p-segments.png")
    assert (labels.mode, labels.size, Image.open("p-segments-overlay.png").size) == (
        "P",
        (350, 384),
        (350, 384),
    )
    assert compute_pixel_accuracy(np.asarray(labels), expected_labels[:, :350]) > 0.92
    assert '"shops.csv" cannot be read as an image' in run_cli("segment", "shops.csv")[2][0]


def test_train_accepts_a_directory_of_images_per_class(run_cli):
    rng = np.random.default_rng(0)
    for i, letter in enumerate("AB" * 15):
        Path("letters", letter).mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - (255 * render_glyph(letter, 50, rng)).astype(np.uint8)).save(
            f"letters/{letter}/{i}.png"
        )
    assert "on 30 images" in run_cli("demo", "handwriting", "letters")[1]
    assert run_cli("train", "letters", "--target", "folder", "--budget", "0.01")[0] == 0
    assert run_cli("apply", "letters-model", "letters/B")[0] == 0
    assert (pl.read_csv("B-scored.csv")["prediction"] == "B").mean() > 0.9
