"""Synthetic point sets for visualizing training, with coordinates from about -1 to 1."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.training.constraints import Options, check_parameter


def _convert_polar(radii: Any, revolutions: Floats) -> Floats:
    """Return (n, 2) Cartesian points. An angle of 1 in `revolutions` is 360 degrees."""
    angles = 2 * np.pi * revolutions
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


# Each function maps three uniform samples u, v, w and the time t, all from 0 to 1, to points.
DISTRIBUTIONS: dict[str, Callable[..., Floats]] = {
    "square": lambda u, v, w, t: np.column_stack([u, v]) * 1.8 - 0.9,
    "triangle": lambda u, v, w, t: np.column_stack([(2 * u - 1) * v**0.5, 1 - 2 * v**0.5]) * 0.9,
    "ring": lambda u, v, w, t: _convert_polar(0.6 + 0.3 * u, v),
    "two rings": lambda u, v, w, t: _convert_polar(0.3 + 0.5 * (w > 0.35) + 0.1 * u, v),
    "spiral": lambda u, v, w, t: _convert_polar(0.85 * u**0.5 + 0.08 * v, 2.5 * u**0.5),
    "cross": lambda u, v, w, t: (
        _convert_polar(1.8 * u - 0.9, (w > 0.5) / 4)
        + _convert_polar(0.3 * v - 0.15, (w <= 0.5) / 4)
    ),
    "islands": lambda u, v, w, t: (
        _convert_polar(0.65, np.floor(6 * w) / 6) + _convert_polar(0.17 * u**0.5, v)
    ),
    "uneven": lambda u, v, w, t: _convert_polar(0.9 * u**2, v),
    "orbiting": lambda u, v, w, t: _convert_polar(0.6, t) + _convert_polar(0.3 * u**0.5, v),
    "jumping": lambda u, v, w, t: (
        _convert_polar(0.7, np.floor(4 * t) / 4 + 0.125) + np.column_stack([u, v]) * 0.7 - 0.35
    ),
    "sphere": lambda u, v, w, t: (
        np.column_stack([_convert_polar(2 * (u - u * u) ** 0.5, v), 2 * u - 1]) * 0.9
    ),
    "roll": lambda u, v, w, t: np.insert(
        _convert_polar(0.2 + 0.55 * u, 1.3 * u), 1, 1.2 * v - 0.6, axis=1
    ),
    "cube": lambda u, v, w, t: np.column_stack([u, v, w]) * 1.2 - 0.6,
}
NONSTATIONARY_DISTRIBUTIONS = ("orbiting", "jumping")

# Each function maps a uniform sample u and the class y, 0 or 1, to noise-free points.
_CLASS_MANIFOLDS: dict[str, Callable[..., Floats]] = {
    "blobs": lambda u, y: _convert_polar(0.5, y / 2 + 0.1),
    "moons": lambda u, y: _convert_polar(0.55, (u + y) / 2) + np.outer(y - 0.5, [0.55, 0.3]),
    "circles": lambda u, y: _convert_polar(0.25 + 0.5 * y, u),
    "quadrants": lambda u, y: _convert_polar(0.65, y / 4 + (u > 0.5) / 2 + 0.125),
    "spirals": lambda u, y: _convert_polar(0.15 + 0.75 * u, 1.1 * u + y / 2),
}
_NOISE_SCALES = {"blobs": 0.17, "moons": 0.08, "circles": 0.08, "quadrants": 0.17, "spirals": 0.035}
PROBLEMS = ("and", "xor", "dice", *_CLASS_MANIFOLDS)


def sample_distribution(shape: Any, n_rows: int, seed: int = 0) -> Floats:
    """Return `n_rows` points in time order.

    `shape` is a key of `DISTRIBUTIONS`, or a list of points to sample with Gaussian noise.
    """
    rng = np.random.default_rng(seed)
    if not isinstance(shape, str):
        centers = rng.choice(np.array(shape)[:, :2], n_rows)
        return np.asarray(centers + rng.normal(0, 0.03, (n_rows, 2)))
    check_parameter("shape", shape, Options(*DISTRIBUTIONS))
    return DISTRIBUTIONS[shape](*rng.random((3, n_rows)), np.arange(n_rows) / n_rows)


def make_classification_problem(name: Any, n_rows: int = 200, seed: int = 0) -> tuple[Floats, Ints]:
    """Return `X` and binary `y` for one of `PROBLEMS`, or for a list of ``[x, y, class]``.

    "and", "xor" and "dice" enumerate all their inputs and ignore `n_rows`.
    """
    if not isinstance(name, str):
        return np.array(name, float)[:, :2], np.array(name)[:, 2].astype(int)
    check_parameter("name", name, Options(*PROBLEMS))
    rng = np.random.default_rng(seed)
    if name == "dice":
        rolls = rng.permutation(np.array(list(itertools.product(range(1, 7), repeat=3))))
        return (rolls - 3.5) / 4, (rolls < 4).all(axis=1).astype(int)
    if name in ("and", "xor"):
        corners = np.array([[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]])
        return corners, np.array([0, 0, 0, 1] if name == "and" else [0, 1, 1, 0])
    y = np.arange(n_rows) % 2
    points = _CLASS_MANIFOLDS[name](rng.random(n_rows), y)
    return points + rng.normal(0, _NOISE_SCALES[name], (n_rows, 2)), y
