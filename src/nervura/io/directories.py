"""Recursive directory listing."""

from collections.abc import Collection
from pathlib import Path


def list_files(directory: Path, suffixes: Collection[str]) -> list[Path]:
    """List the files below `directory` that have one of `suffixes`, sorted, except hidden ones."""
    return sorted(
        path
        for path in directory.rglob("*")
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not _is_hidden(path.relative_to(directory))
    )


def _is_hidden(relative_path: Path) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in relative_path.parts)
