"""Default paths of the commands' inputs and outputs."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from nervura.errors import NervuraError

if TYPE_CHECKING:
    from nervura.io.manifest import Manifest


def get_stem(path: str | Path) -> str:
    """Return the file name without its suffix and any ".gz", or "table" for standard input."""
    return "table" if path == "-" else Path(Path(path).absolute().name.removesuffix(".gz")).stem


def resolve_model_file(path: Path) -> Path:
    """Return `path` or, if it is an output directory, the model file in it."""
    from nervura.api.output_files import MODEL_FILE

    return path / MODEL_FILE if path.is_dir() else path


def require_not_input(output_path: Path, input_path: str | Path) -> None:
    """Raise if both paths refer to the same file."""
    if output_path.exists() and Path(input_path).exists() and output_path.samefile(input_path):
        raise NervuraError(f'"{output_path}" is the input file. Pass another path with --out.')


def check_output_files(manifest: Manifest, names: Collection[str], input_path: str) -> None:
    """Raise if one of the files cannot be replaced, so that a command fails before its work."""
    for name in names:
        require_not_input(manifest.path.with_name(name), input_path)
    manifest.require_replaceable(names)
