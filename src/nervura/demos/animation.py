"""Capture figures as frames, and save the frames as an animated GIF."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from nervura.io.atomic_write import FileType, OutputFile, write_atomically

_GIF_FILE_TYPE = FileType(rb"GIF8.{0,900}nervura")
_FRAME_MILLISECONDS = 90


def capture_frame(canvas: Any) -> Image.Image:
    """Render an Agg `canvas`, and freeze its layout so that later frames align with this one."""
    canvas.draw()
    canvas.figure.set_layout_engine("none")
    return Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB")


def save_animation(frames: Sequence[Image.Image], path: Path) -> None:
    """Write `frames` atomically as a looping GIF."""

    def write_gif(temporary_path: Path) -> None:
        frames[0].save(
            temporary_path,
            "GIF",
            save_all=True,
            append_images=frames[1:],
            duration=_FRAME_MILLISECONDS,
            loop=0,
            comment="nervura",
        )

    write_atomically([OutputFile(path, _GIF_FILE_TYPE, write_gif)])
