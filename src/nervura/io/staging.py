"""Staging directories, which hold outputs until they are renamed and never outlast a failure."""

import contextlib
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import filelock

STAGED_FILE, BACKUP_FILE = "new", "backup"
_LOCK_FILE = "lock"
_PREFIX = ".nervura-"


@contextlib.contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Create a hidden directory in `parent`, which is locked until it is removed."""
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as directory,
        filelock.FileLock(Path(directory, _LOCK_FILE)),
    ):
        Path(directory, STAGED_FILE).touch()
        yield Path(directory)


def remove_stale_directories(parent: Path) -> None:
    """Remove the staging directories that killed processes left in `parent`."""
    for directory in parent.glob(_PREFIX + "?" * 8):
        with contextlib.suppress(OSError):  # It is locked, or belongs to another user.
            # Without either file, its owner may not have acquired the lock yet.
            if (directory / STAGED_FILE).exists() or (directory / BACKUP_FILE).exists():
                with filelock.FileLock(directory / _LOCK_FILE, blocking=False):
                    pass
                shutil.rmtree(directory)


@contextlib.contextmanager
def unwind_on_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, run the block's clean-up before the signal ends the process.

    A signal that has a handler is left alone, and so is any thread but the main one.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise SystemExit(128 + number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and is_main_thread
        and signal.getsignal(number) is signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
