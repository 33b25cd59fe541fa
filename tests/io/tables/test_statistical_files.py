import os
import signal
import sys

import pandas as pd
import pyreadstat
import pytest

from nervura import NervuraError
from nervura.io.tables import ReadOptions, open_table

FRAME = pd.DataFrame({"AREA": [1, 2, 1], "SCORE": [3.0, 99.0, None], "CODE": ["1", "2", "3"]})
LABELS = {"AREA": {1: "NA", 2: "EU"}, "SCORE": {99: "Refused"}}


@pytest.mark.parametrize(
    ("format_name", "arguments"),
    [
        ("dta", {"version": 10}),
        ("sav", {"compress": True}),
        ("por", {}),
        ("xport", {}),
    ],
)
def test_format_is_detected_from_the_content(tmp_path, format_name, arguments):
    getattr(pyreadstat, f"write_{format_name}")(FRAME, tmp_path / "table", **arguments)
    table = open_table(tmp_path / "table", ReadOptions())
    assert table.frame.rows() == [(1, 3, "1"), (2, 99, "2"), (1, None, "3")]


@pytest.mark.parametrize("format_name", ["dta", "sav"])
def test_labels_replace_codes_only_if_every_value_has_one(tmp_path, format_name):
    write_file = getattr(pyreadstat, f"write_{format_name}")
    write_file(FRAME, tmp_path / "table", variable_value_labels=LABELS)
    table = open_table(tmp_path / "table", ReadOptions())
    assert table.frame.rows() == [("NA", 3, "1"), ("EU", 99, "2"), ("NA", None, "3")]
    assert "99 = Refused" in str(table.diagnostics[0])
    table = open_table(tmp_path / "table", ReadOptions(missing=["99", "EU"]))
    assert (table.frame.row(1), table.diagnostics) == ((None, None, "2"), [])


def test_declared_missing_values_are_null(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "table.sav", missing_ranges={"SCORE": [99]})
    frame = open_table(tmp_path / "table.sav", ReadOptions()).frame
    assert frame["SCORE"].to_list() == [3, None, None]


def test_damaged_file_and_missing_extra_are_named(tmp_path, monkeypatch):
    (path := tmp_path / "table.dta").write_text("<stata_dta><header>")
    with pytest.raises(NervuraError, match="dta file cannot be read"):
        open_table(path, ReadOptions())
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(NervuraError, match=r"\[stats\]"):
        open_table(path, ReadOptions())


def test_crash_of_the_reader_is_an_error(tmp_path, monkeypatch):
    (path := tmp_path / "table.dta").write_text("<stata_dta><header>")
    monkeypatch.setattr(
        pyreadstat, "read_dta", lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
    )
    with pytest.raises(NervuraError, match="damaged"):
        open_table(path, ReadOptions())
