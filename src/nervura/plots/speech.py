"""The trajectory of an utterance on a phoneme map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import ndimage

from nervura.io.phones import PAUSE
from nervura.plots.lattice_cells import draw_cells
from nervura.plots.style import (
    ACCENT_COLOR,
    CENTERED,
    EMPTY_CELL_COLOR,
    FOREGROUND_COLOR,
    draw_arrows,
    escape_mathtext,
)

VISITED_CELL_COLOR = "#fbd9c5"


def utterance(typewriter: Any, typed: Any, ax: Axes | None = None, *, seconds: float = 1.0) -> Axes:
    """Plot a phoneme map, and the trajectory of the start of an utterance on it.

    Parameters
    ----------
    typewriter : Typewriter
        A trained phonetic typewriter.
    typed : Transcription
        The result of `typewriter.recognize`.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    seconds : float, default=1.0
        The duration to plot, from the end of the initial pause.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    som, centers = typewriter.som, typewriter.som.lattice_.centres
    smoothed_frames = ndimage.uniform_filter1d(typed.trajectory, 5, axis=0)
    winners = som.nearest(smoothed_frames).units[:, 0]
    start = int((som.unit_classes_[winners] != PAUSE).argmax())
    winners = winners[start : start + round(100 * seconds) : 2]  # Frames are 10 ms apart.
    is_visited = np.isin(np.arange(len(centers)), winners)
    colors = np.where(is_visited, VISITED_CELL_COLOR, EMPTY_CELL_COLOR).tolist()
    ax, _ = draw_cells(som.lattice_, ax, f"The first {seconds:g} s of speech", colors)
    for (x, y), phone in zip(centers, som.unit_classes_, strict=True):
        ax.text(x, y, escape_mathtext(phone), size=8, color=FOREGROUND_COLOR, **CENTERED)
    points = centers[winners[np.diff(winners, prepend=-1) != 0]] + [0, 0.28]  # Below the labels.
    draw_arrows(ax, points, width=0.003, alpha=0.7)
    ax.plot(*points[0], "o", color=ACCENT_COLOR)
    return ax
