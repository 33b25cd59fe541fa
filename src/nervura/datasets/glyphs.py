"""Letter images, rendered with the fonts that matplotlib bundles."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nervura.kernels.arrays import Bools, Floats

PATTERN_SIZE = 20
"""The width and height of a binary letter pattern, in pixels."""
FONTS = ("DejaVuSans-Bold", "DejaVuSans", "DejaVuSerif", "DejaVuSans-Oblique", "DejaVuSerif-Bold")


def render_glyph(letter: str, size: int, rng: np.random.Generator | None = None) -> Floats:
    """Return a (size, size) image of `letter`, with background 0 and foreground 1.

    If `rng` is given, the font, rotation and translation are random.
    """
    font_name = FONTS[0] if rng is None else rng.choice(FONTS)
    font_path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font_name}.ttf")
    image = Image.new("L", (128, 128))
    ImageDraw.Draw(image).text((64, 60), letter, 255, ImageFont.truetype(font_path, 100), "mm")
    if rng is not None:
        image = image.rotate(rng.normal(0, 9), translate=tuple(rng.integers(-9, 10, 2).tolist()))
    return np.asarray(np.asarray(image.resize((size, size), Image.Resampling.BILINEAR)) / 255)


def make_letter_patterns(letters: str, custom_bits: Sequence[int] = ()) -> Bools:
    """Return one row of ``PATTERN_SIZE ** 2`` bits for each of `letters`.

    If `custom_bits` is not empty, a first row is added in which those indices are set.
    """
    patterns = [render_glyph(letter, PATTERN_SIZE).ravel() > 0.5 for letter in letters]
    if custom_bits:
        patterns.insert(0, np.isin(np.arange(PATTERN_SIZE**2), custom_bits))
    return np.array(patterns)


def make_noise_mask(fraction: float, seed: int) -> Bools:
    """Return a mask that selects a random `fraction` of a pattern's bits."""
    bit_count = PATTERN_SIZE**2
    return np.asarray(np.random.default_rng(seed).permutation(bit_count) < fraction * bit_count)
