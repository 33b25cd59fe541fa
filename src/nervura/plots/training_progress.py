"""Plots of a map in feature space, and of the progress of training."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from nervura.kernels.arrays import Floats, Ints
from nervura.maps.base import BaseMap
from nervura.plots.projection import ProjectedAxes
from nervura.plots.style import ACCENT_COLOR, FOREGROUND_COLOR, get_or_create_axes

ANIMATION_MILLISECONDS = 4000


class _Frame(NamedTuple):
    step: int
    prototypes: Floats
    edges: Ints | None


def lattice_in_space(
    som: BaseMap, X: Any, ax: Axes | None = None, *, dimensions: int | None = None
) -> Axes:
    """Plot a map's prototypes and lattice edges over the rows, in feature space.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    X : array-like of shape (n_rows, n_features)
        The rows to plot.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    dimensions : {2, 3}, default=None
        The number of axes of a new figure. None uses 3 for three features, and otherwise 2. With
        more features than axes, the plot shows the principal axes of `X`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    axes = ProjectedAxes(som, X, ax, dimensions)
    axes.draw_rows()
    axes.draw_mesh(som.prototypes_, som.edges_)
    axes.ax.set_title("The lattice among the rows")
    return axes.ax


def animate_training(
    som: Any,
    X: Any,
    y: Any = None,
    ax: Axes | None = None,
    *,
    n_frames: int = 60,
    dimensions: int | None = None,
) -> FuncAnimation:
    """Train a clone of a prototype model, and animate its prototypes over the rows.

    Parameters
    ----------
    som : estimator
        A map or another model with `prototypes_` and `fit_steps`. It is not modified.
    X : array-like of shape (n_rows, n_features)
        The training rows.
    y : array-like of shape (n_rows,), default=None
        The targets, for a supervised model.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    n_frames : int, default=60
        The approximate number of frames.
    dimensions : {2, 3}, default=None
        The number of axes of a new figure. None uses 3 for three features, and otherwise 2. With
        more features than axes, the plot shows the principal axes of `X`.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        The animation. Write it with `.save("training.gif")`, or show it in a notebook with
        `.to_jshtml()`.
    """
    model = clone(som)
    frames = _record_frames(model, X, y, n_frames)
    axes, step_label = ProjectedAxes(model, X, ax, dimensions), _get_step_label(model)
    axes.draw_rows()
    mesh = axes.draw_mesh(frames[-1].prototypes, frames[-1].edges)

    def draw_frame(frame: _Frame) -> list[Line2D]:
        coordinates = axes.compute_mesh_coordinates(frame.prototypes, frame.edges)
        getattr(mesh, "set_data_3d", mesh.set_data)(*coordinates)
        axes.ax.set_title(f"{step_label.capitalize()}: {frame.step:,}")
        return [mesh]

    interval = ANIMATION_MILLISECONDS / len(frames)
    return FuncAnimation(axes.ax.figure.figure, draw_frame, frames, interval=interval)


def _record_frames(model: Any, X: Any, y: Any, n_frames: int) -> list[_Frame]:
    """Train `model`, and return its state at about `n_frames` steps."""

    def capture_frame() -> _Frame:
        return _Frame(model.n_iter_, model.prototypes_, getattr(model, "edges_", None))

    first_progress = next(model.fit_steps(X, y, every=1), None)
    n_steps, frames = first_progress.total if first_progress else 0, [capture_frame()]
    # Quadratic spacing gives more frames to the early steps, in which prototypes move the most.
    frame_steps = np.linspace(0, 1, n_frames) ** 2 * n_steps
    interval = max(1, int(frame_steps[-1] / n_frames / 10))
    for progress in model.fit_steps(X, y, every=interval, resume=True):
        if progress.done >= frame_steps[min(len(frames), n_frames - 1)]:
            frames.append(capture_frame())
    return frames


def _get_step_label(model: Any) -> str:
    is_online = getattr(model, "training", "online") == "online" and hasattr(model, "n_steps")
    return "rows presented" if is_online else "epochs"


def training_curves(model: Any, ax: Axes | None = None) -> Axes:
    """Plot the errors in a model's `history_`, with a map's radius on a second y axis.

    Parameters
    ----------
    model : estimator
        A fitted model with `history_`.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(model)
    ax, history = get_or_create_axes(ax), model.history_
    steps = [record["step"] for record in history]
    keys = [key for key in history[0] if key.endswith(("error", "loss", "novelty"))]
    for key, color in zip(keys, (FOREGROUND_COLOR, ACCENT_COLOR), strict=False):
        values = [record.get(key, np.nan) for record in history]
        ax.plot(steps, values, color=color, label=key.replace("_", " "))
    ax.set(title="Training", xlabel=_get_step_label(model), ylabel=keys[0].replace("_", " "))
    ax.locator_params(axis="x", integer=True)
    ax.spines["top"].set_visible(False)
    if len(keys) > 1:
        ax.legend(frameon=False)
    if "radius" in history[0]:
        _draw_radius_curve(ax.twinx(), steps, [record["radius"] for record in history])
    else:
        ax.spines["right"].set_visible(False)
    return ax


def _draw_radius_curve(ax: Axes, steps: list[int], radii: list[float]) -> None:
    ax.plot(steps, radii, "--", color=ACCENT_COLOR)
    ax.set_ylim(bottom=0)
    ax.set_ylabel("radius (dashed)", color=ACCENT_COLOR)
    ax.spines["top"].set_visible(False)
