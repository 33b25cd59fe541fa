"""Demos of classic textbook problems, on generated data."""

import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from nervura import plots
from nervura.datasets.glyphs import PATTERN_SIZE, make_letter_patterns, make_noise_mask
from nervura.hebbian.hopfield import Hopfield
from nervura.perceptrons.backprop import Backprop
from nervura.perceptrons.madaline import Madaline
from nervura.perceptrons.perceptron import Perceptron
from nervura.perceptrons.separability import separate
from nervura.perceptrons.threshold import ThresholdNetwork
from nervura.syntactic import chromosomes
from nervura.syntactic.outlines import trace_outline

_XOR_INPUTS, _XOR_TARGETS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def run_basketball_demo(figure: Figure) -> Iterator[str]:
    """Plot a perceptron's decision boundary after each weight update."""
    class_indices = np.arange(40) % 2
    means = np.array([[-1, -0.3], [1, 0.3]])[class_indices]
    measurements = np.random.default_rng(3).normal(means, [0.35, 0.8])
    X = pl.DataFrame(measurements, ["height, z-score", "weight, z-score"])
    y = np.array(["other", "player"])[class_indices]
    model = Perceptron(
        "plain", learning_rate=0.1, init=[-0.5, 0.6, 0.3], keep_path=True, random_state=0
    ).fit(X, y)
    left_ax, right_ax = figure.subplots(1, 2)
    plots.boundary_path(model, X, y, left_ax)
    plots.decision_regions(model, X, y, right_ax)
    yield (
        f"After {len(model.path_) - 1} weight updates, the accuracy on {len(X)} generated people "
        f"is {model.score(X, y):.0%}."
    )


def run_dice_demo(figure: Figure) -> Iterator[str]:
    """Separate the rolls in which all three dice are below 4, with and without squaring."""
    rolls = np.array(list(itertools.product(range(1, 7), repeat=3)))
    y, squares = np.where((rolls < 4).all(axis=1), "wins", "loses"), (rolls - 2) ** 2
    model = Perceptron("pocket", random_state=0).fit(rolls, y)
    left_ax, right_ax = figure.subplots(1, 2, subplot_kw={"projection": "3d"})
    plots.separating_plane(model, rolls, y, left_ax).set_title("The dice: the best plane found")
    plots.separating_plane(separate(squares, y), squares, y, right_ax).set_title("(die - 2)²")
    point = np.round(np.asarray(separate(rolls, y).point), 2).tolist()
    yield f"The perceptron's accuracy is {model.score(rolls, y):.0%}, and no plane reaches 100%:"
    yield f"{point} is in the convex hull of both classes. After squaring, they are separable."


def run_coins_demo(figure: Figure) -> Iterator[str]:
    """Compare a perceptron with a Madaline at detecting that two coins differ."""
    X = pl.DataFrame(_XOR_INPUTS, ["first coin", "second coin"])
    y = np.array(["equal", "unequal"])[_XOR_TARGETS]
    models = Perceptron("pocket", random_state=0), Madaline(2, vote="or", random_state=0)
    for model, ax in zip(models, figure.subplots(1, 2), strict=True):
        plots.hidden_lines(model.fit(X, y), X, y, ax).set_title(type(model).__name__)
        yield f"The {type(model).__name__}'s accuracy is {model.score(X, y):.0%}."


def run_xor_demo(figure: Figure) -> Iterator[str]:
    """Plot two fixed networks for XOR, and one that backpropagation trains."""
    axes, X, y = figure.subplots(1, 3), _XOR_INPUTS, _XOR_TARGETS
    model = Backprop(3, target_error=0.005, random_state=0).fit(X, y)
    plots.network(ThresholdNetwork.xor(), axes[0]).set_title("Fixed weights: OR and not AND")
    plots.network(ThresholdNetwork.xor(skip_links=True), axes[1]).set_title("With skip links")
    plots.hidden_lines(model, X, y, axes[2]).set_title("Trained by backpropagation")
    yield f"The accuracy is {model.score(X, y):.0%} after {model.n_iter_ // len(X):,} epochs."


def run_regions_demo(figure: Figure) -> Iterator[str]:
    """Plot a threshold network that recognizes the union of two polygons."""
    network = ThresholdNetwork.from_polygons(
        [[(1, 1), (4, 2), (2, 5)], [(5, 4), (9, 5), (8, 9), (5, 8)]]
    )
    X = np.random.default_rng(0).uniform(0, 10, (150, 2))
    left_ax, right_ax = figure.subplots(1, 2)
    plots.network(network, left_ax)
    plots.hidden_lines(network, X, network.predict(X), right_ax)
    half_plane_count = len(network.layers[0][0])
    yield f"The network has {half_plane_count} half-planes, an AND for each polygon, and one OR."


def run_chromosome_demo(figure: Figure) -> Iterator[str]:
    """Classify one generated image of each chromosome type."""
    for seed, (kind, ax) in enumerate(zip(chromosomes.KINDS, figure.subplots(1, 3), strict=True)):
        image = chromosomes.draw_chromosome(kind, random_state=seed)
        predicted = chromosomes.classify_chromosomes([image])[0]
        ax.imshow(image, cmap="Greys")
        ax.set(title=f"Classified as {predicted}", xticks=[], yticks=[])
        yield f"A generated {kind} chromosome is classified as {predicted}: {trace_outline(image)}"


def run_memory_demo(figure: Figure) -> Iterator[str]:
    """Store eight letters in a Hopfield network, and recall two from corrupted cues."""
    patterns = make_letter_patterns("ABCDEFGH")
    model = Hopfield("projection", random_state=0).fit(patterns)
    is_upper_half = np.arange(PATTERN_SIZE**2) < PATTERN_SIZE**2 // 2
    cues = {
        "A, one eighth flipped": patterns[0] ^ make_noise_mask(0.125, seed=0),
        "B, half missing": np.where(is_upper_half, patterns[1], np.nan),
    }
    axes = figure.subplots(1, 2)
    for pattern, (title, cue), ax in zip(patterns[:2], cues.items(), axes, strict=True):
        plots.recall(model, cue, ax).set_title(title)
        yield f"{title}: {np.mean(model.recall(cue) == pattern):.0%} of the pixels are recalled."
