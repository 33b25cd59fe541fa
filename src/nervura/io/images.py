"""Image reading, resizing and writing."""

__lazy_modules__ = ["PIL"]  # Python 3.15 imports it only for an image.

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from nervura.errors import NervuraError
from nervura.io.atomic_write import FileType, OutputFile
from nervura.kernels.arrays import Floats

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".pbm"}
PNG_FILE_TYPE = FileType(rb"\x89PNG.{0,900}Software\x00nervura")


def read_image(path: str | Path) -> Floats:
    """Read an image as RGB in [0, 1], of shape `(height, width, 3)`.

    The EXIF orientation is applied, and transparent pixels are composited over white.
    """
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path) as file,
        ):
            return _convert_to_rgb(ImageOps.exif_transpose(file))
    except UnidentifiedImageError:
        cause = "its format is not recognized"
    except (
        OSError,
        ValueError,
        SyntaxError,
        Image.DecompressionBombWarning,
        Image.DecompressionBombError,
    ) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise NervuraError(f'"{path}" cannot be read as an image: {cause}.')


def _convert_to_rgb(image: Image.Image) -> Floats:
    if image.mode.startswith(("I", "F")):  # `convert` would clip these modes to 8 bits.
        grey = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        return np.dstack([(grey - grey.min()) / (np.ptp(grey) or 1)] * 3)
    background = Image.new("RGBA", image.size, "white")
    composite = Image.alpha_composite(background, image.convert("RGBA"))
    return np.asarray(composite, np.float32)[..., :3] / 255


def resize_channel(channel: Floats, width: int, height: int) -> Floats:
    """Resample a 2-D array to shape `(height, width)` by bilinear interpolation."""
    image = Image.fromarray(channel.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def make_png_output(image: Image.Image, path: Path) -> OutputFile:
    """Return an output that saves `image` as a PNG with the signature of `PNG_FILE_TYPE`."""
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Software", "nervura")
    return OutputFile(
        path, PNG_FILE_TYPE, lambda target: image.save(target, "PNG", pnginfo=metadata)
    )
