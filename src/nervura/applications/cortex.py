"""Models of cortical feature maps, trained on synthetic stimuli."""

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.lattices.neighborhoods import evaluate_neighborhood
from nervura.maps.som import SOM

_MIN_FREQUENCY, _OCTAVE_COUNT = 100, 6


def train_tonotopic_map(n_units: int = 30, seed: int = 0) -> Floats:
    """Train a chain on filter-bank responses to pure tones; return each unit's best tone in Hz."""
    channel_octaves = np.linspace(0, _OCTAVE_COUNT, 24)
    tone_octaves = np.random.default_rng(seed).uniform(0, _OCTAVE_COUNT, (4000, 1))
    responses = np.exp(-((channel_octaves - tone_octaves) ** 2) / 2)
    som = SOM((n_units,), training="online", init="random", n_steps=20_000, random_state=seed)
    best_tone_indices = som.fit(responses).distances(responses).argmin(axis=0)
    return np.asarray(_MIN_FREQUENCY * 2 ** tone_octaves[best_tone_indices, 0])


def train_orientation_map(size: int = 48, seed: int = 0) -> dict[str, Floats]:
    """Train a square map on line segments, and return each unit's preferred stimulus.

    The result has a (size, size) array for "x", "y", "orientation", "curvature" and "brightness".
    Position has the largest variance, so it determines the global order, and the other features
    vary periodically across the map.
    """
    rng = np.random.default_rng(seed)
    double_angles = rng.uniform(0, 2 * np.pi, 60_000)  # Orientation has a period of pi.
    positions = rng.random((2, len(double_angles)))
    other_features = rng.uniform(-0.15, 0.15, (2, len(double_angles)))
    orientations = 0.12 * np.cos(double_angles), 0.12 * np.sin(double_angles)
    som = SOM(
        (size, size), lattice="rectangular", training="online", final_radius=2, random_state=seed
    ).fit(np.column_stack([*positions, *orientations, *other_features]))
    x, y, cosine, sine, curvature, brightness = som.prototypes_.T.reshape(6, size, size)
    return {
        "x": x,
        "y": y,
        "orientation": np.arctan2(sine, cosine) / 2 % np.pi,
        "curvature": curvature,
        "brightness": brightness,
    }


def find_pinwheels(orientation: Floats) -> Floats:
    """Return the (column, row) of each singularity: a 2 x 2 block with a nonzero winding number."""
    phases = np.exp(2j * orientation)
    corners = [phases[:-1, :-1], phases[:-1, 1:], phases[1:, 1:], phases[1:, :-1]]
    winding_angles = sum(np.angle(corners[i] / corners[i - 1]) for i in range(4))
    return np.argwhere(np.abs(winding_angles) > np.pi)[:, ::-1] + 0.5


def simulate_lateral_feedback(stimulus: Floats, radius: float = 5.0, n_steps: int = 60) -> Floats:
    """Return the (n_steps + 1, n_units) activity of a chain with Mexican-hat connections."""
    indices = np.arange(len(stimulus))
    squared_distances = (indices[:, None] - indices) ** 2.0
    weights = evaluate_neighborhood("mexican_hat", squared_distances, radius) * 2 / radius
    weights -= 0.6 / radius  # Global inhibition leaves a single activity bump.
    activity = [np.zeros(len(stimulus))]
    for _ in range(n_steps):
        activation = np.clip(stimulus + weights @ activity[-1], 0, 1)
        activity.append(0.7 * activity[-1] + 0.3 * activation)
    return np.array(activity)
