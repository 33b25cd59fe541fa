import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from nervura import NervuraError
from nervura.io.atomic_write import FileType, OutputFile, write_atomically


def make_outputs(directory, names):
    return [
        OutputFile(directory / name, FileType(b"old"), lambda path: path.write_text("new"))
        for name in names
    ]


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.mark.parametrize("failing_rename", range(5))
def test_interrupted_write_restores_every_file(tmp_path, monkeypatch, failing_rename):
    for name in "ac":
        (tmp_path / name).write_text("old")
    replace, rename_indices = Path.replace, itertools.count()

    def replace_or_interrupt(source, target):
        if next(rename_indices) == failing_rename:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(make_outputs(tmp_path, "abc"))
    assert read_files(tmp_path) == {"a": "old", "c": "old"}


def test_file_of_another_type_prevents_every_write(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").write_text("foreign")
    with pytest.raises(NervuraError, match="already exists"):
        write_atomically(make_outputs(tmp_path, "ab"))
    assert read_files(tmp_path) == {"a": "old", "b": "foreign"}


def test_every_file_is_synced_before_any_is_renamed(tmp_path, monkeypatch):
    visible_counts = []
    monkeypatch.setattr(os, "fsync", lambda _: visible_counts.append(len([*tmp_path.glob("?")])))
    write_atomically(make_outputs(tmp_path, "ab"))
    assert visible_counts == [0, 0, 2]  # The last call syncs the directory.


BLOCKING_WRITER = """
import sys
from pathlib import Path
from nervura.io.atomic_write import FileType, OutputFile, write_atomically

def write_and_block(path):
    path.write_text("rows")
    print(flush=True)
    sys.stdin.read()

write_atomically([OutputFile(Path(sys.argv[1], "a"), FileType(b"old"), write_and_block)])
"""


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_temporary_files(tmp_path, signal_number):
    (tmp_path / "a").write_text("old")
    command = [sys.executable, "-c", BLOCKING_WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        write_atomically(make_outputs(tmp_path, "b"))
        assert len([*tmp_path.glob(".*/new")]) == 1  # A running writer's files are kept.
        process.send_signal(signal_number)
        assert process.wait() == -signal_number
    if signal_number == signal.SIGKILL:
        (tmp_path / "b").unlink()
        write_atomically(make_outputs(tmp_path, "b"))
    assert read_files(tmp_path) == {"a": "old", "b": "new"}
