"""Demos of sensory and motor maps, on simulated data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL.Image import Image

from nervura.applications import cortex, robot_arm
from nervura.demos.animation import capture_frame
from nervura.plots.style import ACCENT_COLOR, FOREGROUND_COLOR, SEQUENTIAL_COLORMAP


def run_arm_demo(figure: Figure) -> Iterator[str | Image]:
    """Animate the arm's movements to the same three targets after 5, 100 and 30,000 trials."""
    figure.set_size_inches(6, 5)
    ax: Any = figure.add_subplot(projection="3d", xlim=(0, 1), ylim=(-0.5, 0.5), zlim=(0, 1))
    ax.locator_params(nbins=3)
    ax.view_init(18, -75)
    canvas, (_, targets) = FigureCanvasAgg(figure), robot_arm.sample_joint_angles(3, seed=7)
    (arm_line,) = ax.plot([], [], [], "o-", color=FOREGROUND_COLOR, linewidth=5)
    (target_marker,) = ax.plot([], [], [], "*", color=ACCENT_COLOR, markersize=16)
    for n_trials in 5, 100, 30_000:
        model = robot_arm.train_arm_controller(n_trials)
        initial_error, corrected_error = robot_arm.measure_position_errors(model)
        end_angles = robot_arm.predict_joint_angles(model, targets).initial
        start_angles = np.roll(end_angles, 1, axis=0)
        ax.set_title(f"Position error after {n_trials:,} trials: {initial_error:.2%}")
        for target, start, end in zip(targets, start_angles, end_angles, strict=True):
            target_marker.set_data_3d(*target[:, None])
            poses = robot_arm.compute_joint_positions(np.linspace(start, end, 6))
            for joints in poses[[0, 1, 2, 3, 4, 5, 5, 5, 5]]:  # The last pose is held.
                arm_line.set_data_3d(*joints.T)
                yield capture_frame(canvas)
        yield (
            f"After {n_trials:,} simulated trials, the position error is {initial_error:.2%} of "
            f"the workspace diameter, and {corrected_error:.3%} after one correction."
        )


def run_brain_demo(figure: Figure) -> Iterator[str]:
    """Plot a tonotopic map, an activity bump and an orientation map."""
    figure.set_size_inches(13, 8)
    tone_ax, bump_ax, position_ax, *feature_axes = figure.subplots(2, 3).ravel()
    tone_ax.semilogy(cortex.train_tonotopic_map(), "o-", color=FOREGROUND_COLOR)
    tone_ax.set(title="Tonotopic map", xlabel="unit", ylabel="best frequency, Hz")

    noise = np.random.default_rng(0).normal(0, 0.02, 100)
    stimulus = 0.3 * np.exp(-(((np.arange(100) - 40) / 35) ** 2)) + noise
    activity = cortex.simulate_lateral_feedback(stimulus)
    for step, shade in zip((2, 4, 7, 12, 60), np.linspace(0.3, 1, 5), strict=True):
        bump_ax.plot(activity[step], color=SEQUENTIAL_COLORMAP(shade), label=f"step {step}")
    bump_ax.set(title="Activity under lateral feedback", xlabel="unit", ylabel="activity")
    bump_ax.legend(frameon=False)

    preferences = cortex.train_orientation_map()
    x, y = preferences["x"], preferences["y"]
    position_ax.plot(x, y, x.T, y.T, color=FOREGROUND_COLOR, linewidth=0.4)
    position_ax.set(title="Preferred position", aspect="equal", xticks=[], yticks=[])
    for name, ax in zip(("orientation", "curvature", "brightness"), feature_axes, strict=True):
        colormap = "twilight" if name == "orientation" else SEQUENTIAL_COLORMAP
        ax.imshow(preferences[name], cmap=colormap)
        ax.set(title=f"Preferred {name}", xticks=[], yticks=[])
    pinwheels = cortex.find_pinwheels(preferences["orientation"])
    feature_axes[0].plot(*pinwheels.T, "o", color="white", markeredgecolor=FOREGROUND_COLOR)
    yield f"The map of generated line segments has {len(pinwheels)} pinwheels, marked in white."
    yield f"The activity bump converged to a width of {(activity[-1] > 0.5).sum()} units."
