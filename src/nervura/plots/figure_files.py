"""Figures that commands write to files, without a GUI back end."""

from pathlib import Path

from matplotlib.figure import Figure

from nervura.io.atomic_write import OutputFile, write_atomically
from nervura.io.images import PNG_FILE_TYPE


def create_figure(width: float, height: float) -> Figure:
    """Create a figure that pyplot does not manage. `width` and `height` are in inches."""
    return Figure((width, height), layout="constrained")


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` as a PNG. An existing file is replaced only if nervura wrote it."""

    def write_png(temporary_path: Path) -> None:
        figure.savefig(temporary_path, format="png", dpi=90, metadata={"Software": "nervura"})

    write_atomically([OutputFile(path, PNG_FILE_TYPE, write_png)])
