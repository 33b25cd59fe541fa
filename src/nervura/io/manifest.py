"""The checksums of a run's output files, which keep a later run from replacing an edited one."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.atomic_write import FileType, OutputFile, require_replaceable, write_atomically

type FileWriter = Callable[[Path], object]
"""Writes a file's content to the given path."""

_ANY_FILE = FileType(b"")
_REMEDY = " Move it, choose another output path, or pass {@force=True} to replace it."

EDITED_OUTPUT = DiagnosticCode(
    "edited-output", '"{path}" has been edited since nervura wrote it.' + _REMEDY
)
EDITED_CONFIG = DiagnosticCode(
    "edited-config",
    '"{path}" has been edited. Pass {@config=path} to use it, or {@force=True} to replace it.',
)
UNKNOWN_OUTPUT = DiagnosticCode(
    "unknown-output", '"{path}" already exists, and has no checksum from an earlier run.' + _REMEDY
)
OTHER_COMMAND_OUTPUT = DiagnosticCode(
    "other-command-output", '"{path}" holds the results of `nervura {command}`.' + _REMEDY
)


@dataclass(frozen=True)
class Manifest:
    """A JSON file with the SHA-256 of each file that `command` wrote in the same directory."""

    path: Path
    command: str
    force: bool = False  # Whether any regular file may be replaced.
    unchecked: Collection[str] = ()  # The files that may be replaced although they were edited.

    def require_replaceable(self, names: Iterable[str]) -> None:
        """Raise unless each file is absent, empty, or unchanged since `command` wrote it."""
        paths = [self.path.with_name(name) for name in names]
        for path in (*paths, self.path):
            require_replaceable(path, _ANY_FILE)
        if self.force:
            return
        command, checksums = self._read()
        for path in (p for p in paths if _has_content(p) and p.name not in self.unchecked):
            if command not in (None, self.command):
                raise NervuraError(OTHER_COMMAND_OUTPUT(path=path.parent, command=command))
            if path.name not in checksums:
                raise NervuraError(UNKNOWN_OUTPUT(path=path))
            if _compute_checksum(path) != checksums[path.name]:
                code = EDITED_CONFIG if path.suffix == ".toml" else EDITED_OUTPUT
                raise NervuraError(code(path=str(path)))
        if command is None and _has_content(self.path):
            raise NervuraError(UNKNOWN_OUTPUT(path=self.path))

    def write_files(
        self,
        writers: Mapping[str, FileWriter],
        *,
        obsolete: Collection[str] = (),
    ) -> None:
        """Write the files, by name, and the manifest: either all or none.

        An earlier run's unedited files are removed if they are in `obsolete` and not in `writers`.
        """
        self.require_replaceable(writers)
        checksums = self._read()[1]
        stale_paths = [
            path
            for path in map(self.path.with_name, set(obsolete) - writers.keys())
            if path.is_file() and _compute_checksum(path) == checksums.pop(path.name, None)
        ]

        def make_output(name: str) -> OutputFile:
            def write_file(staged_path: Path) -> None:
                writers[name](staged_path)
                checksums[name] = _compute_checksum(staged_path)

            return OutputFile(self.path.with_name(name), _ANY_FILE, write_file)

        def write_manifest(staged_path: Path) -> None:
            self.require_replaceable(writers)  # Writing a long table takes minutes.
            content = {"nervura_command": self.command, "sha256": checksums}
            staged_path.write_text(json.dumps(content, indent=2, sort_keys=True) + "\n")

        outputs = [*map(make_output, writers), OutputFile(self.path, _ANY_FILE, write_manifest)]
        write_atomically(outputs)
        for path in stale_paths:
            path.unlink(missing_ok=True)

    def _read(self) -> tuple[str | None, dict[str, str]]:
        """Return the stored command and checksums, which are empty unless the file is valid."""
        try:
            content = json.loads(self.path.read_bytes())
            return str(content["nervura_command"]), dict(content["sha256"])
        except FileNotFoundError, ValueError, TypeError, KeyError:
            return None, {}


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
