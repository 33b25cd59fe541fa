"""Plots of the recall and the capacity of Hopfield networks."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nervura.colors import get_group_colors
from nervura.errors import NervuraWarning
from nervura.hebbian.hopfield import Hopfield
from nervura.plots.style import FOREGROUND_COLOR, get_or_create_axes, hide_outer_spines


def recall(
    memory: Hopfield, cue: Any, ax: Axes | None = None, *, shape: tuple[int, int] | None = None
) -> Axes:
    """Plot the energy during one recall, with images of five of its states.

    Parameters
    ----------
    memory : Hopfield
        A fitted network.
    cue : array-like of shape (n_units,)
        The initial state. Unknown units are drawn in gray.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    shape : tuple of int, default=None
        The height and width of a state's image. None uses the most nearly square shape.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    states, energies = memory.trace(cue)
    ax, n_units = get_or_create_axes(ax), states.shape[1]
    height = max(divisor for divisor in range(1, math.isqrt(n_units) + 1) if n_units % divisor == 0)
    state_indices = np.linspace(0, len(states) - 1, 5).round().astype(int)
    ax.plot(energies, color=FOREGROUND_COLOR)
    ax.plot(state_indices, energies[state_indices], "o", color=FOREGROUND_COLOR)
    for column, state in enumerate(states[state_indices]):
        inset = ax.inset_axes((0.02 + 0.195 * column, 0.68, 0.18, 0.3), xticks=[], yticks=[])
        image = np.where(np.isnan(state), 0.3, state == 1).reshape(shape or (height, -1))
        inset.imshow(image, cmap="Greys", vmin=0, vmax=1)
    low, high = float(energies.min()), float(energies.max())
    energy_range = high - low or 1
    ax.set(title="Recall", xlabel="changes", ylabel="energy")
    ax.set_ylim(low - 0.05 * energy_range, high + 0.6 * energy_range)
    hide_outer_spines(ax)
    return ax


def capacity(
    ax: Axes | None = None,
    *,
    rules: Sequence[str] = ("hebb", "storkey", "projection", "dense"),
    n_units: int = 200,
    damage: float = 0.1,
    random_state: int = 0,
) -> Axes:
    """Plot the fraction of correctly recalled bits against the load, on random patterns.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    rules : sequence of str, default=("hebb", "storkey", "projection", "dense")
        The values of `Hopfield`'s `rule` to compare.
    n_units : int, default=200
        The number of bits per pattern.
    damage : float, default=0.1
        The probability with which each bit of a cue is flipped.
    random_state : int, default=0
        The seed of the patterns, the noise and the update order.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    ax, rng = get_or_create_axes(ax), np.random.default_rng(random_state)
    loads = np.linspace(0.04, 0.8, 20)
    for rule, color in zip(rules, get_group_colors(len(rules)), strict=True):
        accuracies = []
        for load in loads:
            patterns = rng.choice([-1, 1], (max(1, round(load * n_units)), n_units))
            cues = np.where(rng.random(patterns.shape) < damage, -patterns, patterns)
            with warnings.catch_warnings(action="ignore", category=NervuraWarning):
                memory = Hopfield(rule, random_state=random_state).fit(patterns)
            accuracies.append(np.mean(memory.recall(cues) == patterns))
        ax.plot(loads, accuracies, color=color, linewidth=2, label=rule)
    title = f"Capacity, with {damage:.0%} of a cue flipped"
    ax.set(title=title, xlabel="patterns per unit", ylabel="bits recalled")
    ax.legend(frameon=False)
    hide_outer_spines(ax)
    return ax
