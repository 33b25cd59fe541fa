"""Classification of chromosome images by the grammar of their outlines.

`CLASSIC` is the textbook grammar for a median chromosome. It accepts arms of any length, so it
cannot distinguish the chromosome types. The three grammars in `KINDS` and the synthetic images are
this project's own.
"""

from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.utils import check_random_state

from nervura.kernels.arrays import Bools
from nervura.syntactic.classifier import GrammarClassifier
from nervura.syntactic.outlines import trace_outline
from nervura.training.constraints import Integer, Options, check_parameter

CLASSIC = """
S -> A A
A -> 'c' B
B -> F B E | H D J
D -> F D E | 'd'
F -> 'b'
E -> 'b'
H -> 'a'
J -> 'a'
"""


def _build_grammar_text(*increments: tuple[int, int]) -> str:
    """Return a grammar with one recursive rule per `(short arm, long arm)` length increment."""
    down_rules = " | ".join(f"{'B ' * short}Down{' B' * long}" for short, long in increments)
    up_rules = " | ".join(f"{'B ' * long}Up{' B' * short}" for short, long in increments)
    return "\n".join(
        [
            "Chromosome -> Tips Down Tips Up",
            "Tips -> 'a' Notch 'a'",
            "Notch -> B Notch | Notch B | 'd'",
            f"Down -> {down_rules} | 'c'",
            f"Up -> {up_rules} | 'c'",
            "B -> 'b'",
        ]
    )


KINDS = {
    "median": _build_grammar_text((1, 1), (2, 3), (3, 2)),
    "submedian": _build_grammar_text((1, 2), (1, 3)),
    "acrocentric": _build_grammar_text((1, 4), (0, 1)),
}
"""Grammars for a ratio of long to short arm of at most 1.5, from 2 to 3, and at least 4."""

_ARM_RATIO_RANGES = {"median": (1, 1.3), "submedian": (2, 2.8), "acrocentric": (4.5, 6)}


def draw_chromosome(
    kind: str, *, size: int = 256, jitter: float = 2.0, random_state: Any = None
) -> Bools:
    """Generate a binary image of a chromosome with four rounded arms, at a random angle.

    Parameters
    ----------
    kind : {"median", "submedian", "acrocentric"}
        The chromosome type, which sets the ratio of the arm lengths.
    size : int, default=256
        Width and height in pixels, from 32 to 4096.
    jitter : float, default=2.0
        Maximum random displacement of the boundary, in pixels.
    random_state : int, RandomState instance or None, default=None
        Seed or generator for the proportions, the angle and the boundary noise.

    Returns
    -------
    ndarray of bool of shape (size, size)
        True inside the chromosome.

    Examples
    --------
    >>> draw_chromosome("median", size=64, random_state=0).shape
    (64, 64)
    """
    check_parameter("kind", kind, Options(*KINDS))
    check_parameter("size", size, Integer(32, 4096))
    rng = check_random_state(random_state)
    total_length = size * rng.uniform(0.75, 0.85)
    arm_ratio = rng.uniform(*_ARM_RATIO_RANGES[kind])
    short_length = total_length / (1 + arm_ratio)
    long_length = total_length * arm_ratio / (1 + arm_ratio)
    arm_radius = size * rng.uniform(0.026, 0.034)
    rows, columns = np.indices((size, size)) - size / 2
    rotation = np.exp(2j * np.pi * rng.rand())
    points = (columns + 1j * rows) * rotation + (long_length - short_length) / 2.4
    distances = np.full((size, size), np.inf)
    for length, direction in (long_length, 1), (short_length, -1):
        for side in (1, -1):
            # In these coordinates, the arm's axis is the real interval from 0 to `end`.
            arm_points = points * direction * np.exp(1j * side * np.radians(rng.uniform(20, 28)))
            end = (length - arm_radius) * rng.uniform(0.97, 1.03)
            distances = np.minimum(distances, np.abs(arm_points - np.clip(arm_points.real, 0, end)))
    noise = ndimage.gaussian_filter(rng.randn(size, size), 1.5)
    return np.asarray(distances < arm_radius + jitter * np.clip(noise / (2 * noise.std()), -1, 1))


def classify_chromosomes(images: Any) -> Any:
    """Classify chromosome images by the edit distance from their outlines to each of `KINDS`.

    Parameters
    ----------
    images : iterable of array-like of shape (height, width)
        Binary images, each of one chromosome.

    Returns
    -------
    ndarray of str of shape (n_images,)
        The chromosome types: "median", "submedian" or "acrocentric".

    Examples
    --------
    >>> classify_chromosomes([draw_chromosome("submedian", random_state=0)]).tolist()
    ['submedian']
    """
    classifier = GrammarClassifier(KINDS, by="distance", closed=True)
    return classifier.predict([trace_outline(image) for image in images])
