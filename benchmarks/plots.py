"""Each plot, drawn and rendered, beside an equivalent in plain matplotlib where there is one."""

import io
import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
from matplotlib import colormaps
from matplotlib.animation import FuncAnimation
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import RegularPolygon, Wedge
from sklearn.inspection import DecisionBoundaryDisplay

import nervura
from benchmarks.harness.output import format_duration, print_by_ratio, print_header, print_row
from benchmarks.harness.timing import time_call
from benchmarks.harness.workloads import make_cells
from benchmarks.peers import numpy_baselines
from nervura import plots
from nervura.syntactic.chromosomes import CLASSIC


def render_plot(plot, *arguments, projection=None):
    figure = Figure()
    artist = plot(*arguments, ax=figure.add_subplot(projection=projection))
    if isinstance(artist, FuncAnimation):
        artist.to_jshtml()
    else:
        figure.savefig(io.BytesIO(), format="rgba")


def _draw_hexagons(som, values, texts=(), *, ax):
    """Add one patch for each unit, as MiniSom's examples do for a hexagonal map."""
    positions = som.lattice_.positions
    for position, color in zip(positions, colormaps["viridis"](values / values.max()), strict=True):
        ax.add_patch(RegularPolygon(position, 6, radius=0.577, facecolor=color, edgecolor="white"))
    for position, text in zip(positions, texts, strict=False):
        ax.text(*position, text, ha="center")
    ax.set(xlim=(-1, positions[:, 0].max() + 1), ylim=(-1, positions[:, 1].max() + 1))
    ax.set_axis_off()


def _draw_heatmap(som, values, ax):
    _draw_hexagons(som, values, ax=ax)
    ax.figure.colorbar(ax.scatter([], [], c=[]), ax=ax)


def _draw_labels(som, X, y, ax):
    votes = numpy_baselines.count_votes(X, y, som.prototypes_)
    _draw_hexagons(som, np.ones(len(votes)), votes.argmax(axis=1), ax=ax)


def _draw_pies(som, X, y, ax):
    for position, votes in zip(
        som.lattice_.positions, numpy_baselines.count_votes(X, y, som.prototypes_), strict=True
    ):
        ends = np.cumsum([0, *votes]) * 360 / max(1, votes.sum())
        for k in np.flatnonzero(votes):
            ax.add_patch(Wedge(position, 0.45, *ends[k : k + 2], color=f"C{k}"))
    ax.autoscale()


def _draw_mesh(model, X, ax):
    ax.scatter(*X.T, s=3)
    for ends in model.prototypes_[getattr(model, "edges_", np.empty((0, 2), int))]:
        ax.plot(*ends.T, "k")
    ax.scatter(*model.prototypes_.T)


def _make_animation(som, X, n_frames, ax):
    """Train in NumPy, and move one collection of edges."""
    states = [numpy_baselines.fit_batch_map(X, som, 1) for _ in range(n_frames)]
    ax.scatter(*X.T, s=3)
    edges = ax.add_collection(LineCollection([], colors="k"))
    return FuncAnimation(ax.figure, lambda W: edges.set_segments(W[som.edges_]), states)


def _draw_utterance(som, path, ax):
    _draw_hexagons(som, np.ones(len(som.prototypes_)), som.unit_classes_, ax=ax)
    ax.plot(*som.lattice_.positions[numpy_baselines.find_winners(path, som.prototypes_)[::2]].T)


def _draw_regions(model, X, y, ax):
    DecisionBoundaryDisplay.from_estimator(
        model, X, grid_resolution=300, response_method="predict", ax=ax
    )
    ax.scatter(*X.T, c=y)


def _make_paired_cases(X, y, shape):
    som, X_2d = nervura.SOM(shape).fit(X), X[:, :2]
    som_2d, gas, quantizer = (
        nervura.SOM(shape).fit(X_2d),
        nervura.NeuralGas().fit(X_2d),
        nervura.LBG().fit(X_2d),
    )
    network, u_matrix = (
        nervura.Backprop(n_epochs=1).fit(X_2d, y),
        numpy_baselines.compute_u_matrix(som),
    )
    yield (
        (plots.u_matrix, som),
        (lambda ax: _draw_heatmap(som, numpy_baselines.compute_u_matrix(som), ax),),
    )
    yield (plots.component_planes, som, [0]), (_draw_heatmap, som, som.prototypes_[:, 0])
    yield (plots.activation, som, X[0]), (_draw_heatmap, som, u_matrix)
    yield (plots.hits, som), (_draw_heatmap, som, som.hits_)
    for call in (plots.color_map, som), (plots.groups, som), (plots.trajectory, som, X[:50]):
        yield call, (_draw_hexagons, som, u_matrix)
    yield (plots.labels, som, X, y), (_draw_labels, som, X, y)
    yield (plots.class_pies, som, X, y), (_draw_pies, som, X, y)
    yield (plots.lattice_in_space, som_2d, X_2d), (_draw_mesh, som_2d, X_2d)
    yield (plots.graph, gas, X_2d), (_draw_mesh, gas, X_2d)
    yield (plots.prototypes, quantizer, X_2d), (_draw_mesh, quantizer, X_2d)
    training = nervura.SOM(shape, n_epochs=9)
    yield (
        (partial(plots.animate_training, n_frames=10), training, X_2d),
        (_make_animation, som_2d, X_2d, 10),
    )
    phones = nervura.SOMClassifier(shape).fit(X, np.array(["pau", "aa", "iy"])[y])
    utterance_arguments = SimpleNamespace(som=phones), SimpleNamespace(path=X[:100])
    yield (plots.utterance, *utterance_arguments), (_draw_utterance, phones, X[:100])
    for plot in plots.decision_regions, plots.hidden_lines:
        yield (plot, network, X_2d, y), (_draw_regions, network, X_2d, y)


def _make_unpaired_cases(X, y):
    X_2d, is_last, bits = X[:, :2], y == 2, np.sign(make_cells(9, 400)).astype(int)
    network, chromosome = nervura.Backprop(n_epochs=1).fit(X_2d, y), "cbbbabbbbdbbbbabbb" * 2
    yield plots.training_curves, network
    yield plots.network, network
    yield plots.error_surface, network, X_2d[:300], y[:300], [(0, 0, 0), (0, 1, 0)]
    yield plots.relevances, nervura.GLVQ("diagonal", n_epochs=1).fit(X, y)
    yield plots.boxes, nervura.FuzzyART().fit(X_2d), X_2d
    yield plots.boundary_path, nervura.Perceptron(keep_path=True).fit(X_2d, is_last), X_2d, is_last
    yield plots.separating_plane, nervura.Adaline().fit(X[:, :3], is_last), X[:, :3], is_last
    yield plots.recall, nervura.Hopfield().fit(bits), -bits[0] * np.sign(np.arange(400) - 350.5)
    yield (plots.capacity,)
    yield plots.tree, nervura.Grammar.from_text(CLASSIC).parse(chromosome)
    yield plots.outline, chromosome


def run_suite():
    warnings.simplefilter("ignore")
    timings = []
    for n_rows, shape in (301, (7, 9)), (100_003, (37, 41)):
        X, input_name = make_cells(n_rows, 11, 5), f"{n_rows:,} rows, {shape[0]}x{shape[1]}"
        y = np.digitize(X[:, 0] + X[:, 1], [-1, 1])
        for call, peer_call in _make_paired_cases(X, y, shape):
            times = time_call(render_plot, *peer_call), time_call(render_plot, *call)
            timings.append(
                (getattr(call[0], "func", call[0]).__name__, input_name, "matplotlib", *times)
            )
    print_by_ratio(timings)
    print_header("Plot, of 100,003 rows if any", "Time", "Against empty axes")
    empty_axes_seconds = time_call(render_plot, lambda ax: None)
    for call in _make_unpaired_cases(X, y):
        projection = "3d" if call[0] is plots.separating_plane else None
        seconds = time_call(lambda: render_plot(*call, projection=projection))  # noqa: B023
        print_row(
            call[0].__name__, format_duration(seconds), f"{seconds / empty_axes_seconds:.1f}x"
        )
