"""Atomic file writes that never overwrite a file from another program."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from nervura.errors import NervuraError
from nervura.io.staging import (
    BACKUP_FILE,
    STAGED_FILE,
    create_staging_directory,
    remove_stale_directories,
    unwind_on_termination,
)

_SIGNATURE_SIZE = 4096


class FileType(NamedTuple):
    """A type of file that nervura writes, identified by its first bytes."""

    signature: bytes  # A regular expression.

    def matches(self, path: Path) -> bool:
        """Return whether `path` is a regular file that is empty or starts with the signature."""
        if not path.is_file():
            return False
        with path.open("rb") as file:
            prefix = file.read(_SIGNATURE_SIZE)
        return not prefix or re.match(self.signature, prefix, re.DOTALL) is not None


class OutputFile(NamedTuple):
    """A destination path, its file type, and a function that writes the content to a given path."""

    path: Path
    file_type: FileType
    write: Callable[[Path], object]


def require_replaceable(path: Path, file_type: FileType) -> None:
    """Raise if `path` exists and is not of `file_type`, or if one of its parents is a file."""
    if path.exists() and not file_type.matches(path):
        raise NervuraError(
            f'"{path}" already exists, and is not a file that nervura wrote. '
            "Move it, or choose another output path."
        )
    parent = next(parent for parent in path.absolute().parents if parent.exists())
    if not parent.is_dir():
        raise NervuraError(f'"{parent}" is a file, not a directory. Choose another output path.')


def write_atomically(outputs: Sequence[OutputFile]) -> None:
    """Write all `outputs` to temporary files, sync them, then rename them. A failure undoes all."""
    for output in outputs:
        require_replaceable(output.path, output.file_type)
    directories = {output.path.resolve().parent for output in outputs}
    for directory in directories:
        directory.mkdir(parents=True, exist_ok=True)
        remove_stale_directories(directory)
    with unwind_on_termination(), contextlib.ExitStack() as cleanup:
        staged_files = [_stage_file(output, cleanup) for output in outputs]
        with contextlib.ExitStack() as rollback:
            for path, staged_path in staged_files:
                backup_path = staged_path.with_name(BACKUP_FILE)
                rollback.callback(_restore_backup, path, backup_path, path.exists())
                if path.exists() and len(staged_files) > 1:  # One rename is atomic by itself.
                    path.replace(backup_path)
                staged_path.replace(path)
            rollback.pop_all()
        for directory in directories:
            with contextlib.suppress(OSError):  # Windows and some file systems cannot sync one.
                _sync_path(directory, os.O_RDONLY)


def _stage_file(output: OutputFile, cleanup: contextlib.ExitStack) -> tuple[Path, Path]:
    """Write `output` on its destination's file system. Return the final and temporary paths."""
    path = output.path.resolve()
    staged_path = cleanup.enter_context(create_staging_directory(path.parent)) / STAGED_FILE
    output.write(staged_path)
    _sync_path(staged_path, os.O_RDWR)
    if path.exists():
        shutil.copymode(path, staged_path)
    return path, staged_path


def _sync_path(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _restore_backup(path: Path, backup_path: Path, existed: bool) -> None:
    if backup_path.exists():
        backup_path.replace(path)
    elif not existed:
        path.unlink(missing_ok=True)
