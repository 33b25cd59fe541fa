"""Demos of image classification, segmentation and color quantization."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from sklearn.datasets import load_sample_image
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from nervura.applications.color_quantization import quantize_colors
from nervura.applications.segmentation import segment
from nervura.colors import CATEGORICAL_PALETTE
from nervura.datasets.glyphs import render_glyph
from nervura.datasets.mosaics import compute_pixel_accuracy, make_texture_mosaic
from nervura.errors import NervuraError
from nervura.io.images import read_image, resize_channel
from nervura.io.tables.file_collections import read_collection
from nervura.kernels.arrays import Floats
from nervura.perceptrons.perceptron import Perceptron
from nervura.plots.style import escape_mathtext

_LETTER_SIZE = 32
_ALPHADIGIT_A, _ALPHADIGIT_B = 11, 12


def _draw_image(ax: Any, image: Any, title: str, **imshow_options: Any) -> None:
    ax.imshow(image, **imshow_options)
    ax.set(title=escape_mathtext(title), xticks=[], yticks=[])


def _load_letters(data: Path | None) -> tuple[Floats, Any]:
    """Return flattened images and labels from a directory or .mat file, or generate them."""
    if data is None:
        rng, y = np.random.default_rng(0), np.array(["A", "B"] * 40)
        return np.array([render_glyph(letter, _LETTER_SIZE, rng).ravel() for letter in y]), y
    if data.is_dir():
        frame = read_collection(data).frame.drop_nulls("folder")
        return frame.select("^pixel_.*$").to_numpy(), frame["folder"].to_numpy()
    try:
        variables = scipy.io.loadmat(data)
        rows, classes = variables["fea"], variables["gnd"].ravel()
    except ValueError, KeyError, IndexError, scipy.io.matlab.MatReadError:
        raise NervuraError(
            f'"{data}" is not the Binary Alphadigits: expected a .mat file with "fea" and "gnd".'
        ) from None
    is_selected = np.isin(classes, [_ALPHADIGIT_A, _ALPHADIGIT_B])
    images = (row.reshape(16, 20).T for row in rows[is_selected])
    X = np.array([resize_channel(image, _LETTER_SIZE, _LETTER_SIZE).ravel() for image in images])
    return X, np.where(classes[is_selected] == _ALPHADIGIT_A, "A", "B")


def run_handwriting_demo(figure: Figure, data: Path | None) -> Iterator[str]:
    """Train a perceptron on two classes of images, and plot its weights as an image."""
    X, y = _load_letters(data)
    classes, counts = np.unique(y, return_counts=True)
    if len(classes) != 2 or counts.min() < 2 or X.shape[1] != _LETTER_SIZE**2:
        raise NervuraError(f'"{data}" must have two subdirectories of at least two images each.')
    model = Perceptron(random_state=0)
    folds = RepeatedStratifiedKFold(n_splits=min(10, counts.min()), n_repeats=10, random_state=0)
    accuracy = cross_val_score(model, X, y, cv=folds).mean()
    *class_axes, weights_ax = figure.subplots(1, 3)
    for label, ax in zip(classes, class_axes, strict=True):
        tiles = np.resize(X[y == label], (3, 3, _LETTER_SIZE, _LETTER_SIZE))
        montage = tiles.swapaxes(1, 2).reshape(3 * _LETTER_SIZE, -1)
        _draw_image(ax, montage, str(label), cmap="Greys")
    weights = model.fit(X, y).coef_.reshape(_LETTER_SIZE, _LETTER_SIZE)
    limit, title = np.abs(weights).max(), f"Weights: blue for {classes[0]}, red for {classes[1]}"
    _draw_image(weights_ax, weights, title, cmap="RdBu_r", vmin=-limit, vmax=limit)
    source = "images" if data else "generated letters"
    yield f"The cross-validated accuracy on {len(X)} {source} is {accuracy:.1%}."


def run_textures_demo(figure: Figure) -> Iterator[str]:
    """Segment a mosaic whose sectors differ in texture but not in brightness or contrast."""
    image, true_labels = make_texture_mosaic(distorted=True)
    labels = segment(image, 3).labels
    left_ax, right_ax = figure.subplots(1, 2)
    _draw_image(left_ax, image, "Brick, grass and gravel", cmap="gray")
    _draw_image(right_ax, image, "Segments", cmap="gray")
    right_ax.imshow(labels, cmap=ListedColormap(CATEGORICAL_PALETTE[:3]), alpha=0.5)
    accuracy = compute_pixel_accuracy(labels, true_labels)
    yield f"The pixel accuracy on a generated mosaic is {accuracy:.1%}."


def run_compression_demo(figure: Figure, data: Path | None) -> Iterator[str]:
    """Quantize an image to 16 colors with a neural gas and with a map."""
    image = read_image(data) if data else load_sample_image("china.jpg") / 255
    original_ax, *quantized_axes = figure.subplots(1, 3)
    _draw_image(original_ax, image, "Original")
    for (by, name), ax in zip([("gas", "Neural gas"), ("map", "Map")], quantized_axes, strict=True):
        palette, indices = quantize_colors(image, 16, by=by)
        _draw_image(ax, palette[indices].clip(0, 1), f"{name}, 16 colors")
        _draw_image(ax.inset_axes((0, -0.14, 1, 0.1)), palette[None].clip(0, 1), "", aspect="auto")
        error = 255 * np.sqrt(np.mean((palette[indices] - image) ** 2))
        yield f"{name}: 4 bits per pixel instead of 24, with an RMS error of {error:.1f} in 255."
