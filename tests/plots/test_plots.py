import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler
from support.samples import make_blobs

from nervura import (
    ARTMAP,
    GLVQ,
    SOM,
    Adaline,
    Backprop,
    GrowingNeuralGas,
    Madaline,
    MLPClassifier,
    Perceptron,
    ThresholdNetwork,
    plots,
    separate,
)
from nervura.colors import get_group_colors, similarity_colors
from nervura.perceptrons.weight_matrices import get_weight_matrices

matplotlib.use("agg")
X, y = make_blobs()


@pytest.fixture(autouse=True)
def render_and_close_figures():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


@pytest.fixture(
    params=[
        ((5, 6), "hexagonal"),
        ((4, 4), "rectangular"),
        ((9,), "hexagonal"),
        ((2, 3, 3), "rectangular"),
    ],
    ids=str,
)
def som(request):
    return SOM(request.param[0], lattice=request.param[1], random_state=0).fit(X)


def test_cells_are_regular_polygons_with_shared_edges(som):
    ax = plt.subplot()
    assert plots.u_matrix(som, ax) is ax
    cells = ax.collections[0]
    assert_array_equal(cells.get_array(), som.u_matrix().ravel())
    assert cells.colorbar is not None
    first, second = (path.vertices[:-1] for path in cells.get_paths()[:2])
    assert len(first) == (6 if som.lattice == "hexagonal" else 4)
    assert np.ptp(np.linalg.norm(first - np.roll(first, 1, axis=0), axis=1)) < 1e-9
    assert np.isclose(first[:, None], second).all(axis=2).sum() == 2


def test_component_planes_use_the_original_units(som):
    scaler = StandardScaler().fit(X * 100 + 5)
    (ax,) = plots.component_planes(som, ["$c$"], names=["a", "b", "$c$", "d", "e"], scaler=scaler)
    assert_allclose(ax.collections[0].get_array(), scaler.inverse_transform(som.prototypes_)[:, 2])
    assert ax.get_title() == r"\$c\$"


def test_hits_and_activation_plot_the_values_of_the_map(som):
    assert_array_equal(plots.hits(som, X).collections[0].get_array().filled(0), som.hits_)
    assert_array_equal(
        plots.activation(som, X[3]).collections[0].get_array(), som.distances(X[3:4])[0]
    )


def test_labels_and_pies_are_drawn_in_the_winning_cells(som):
    names = np.array(["$x^$", "_b", "c"])[y]
    positions = {text.get_position() for text in plots.labels(som, X, names).texts}
    assert positions == {tuple(centre) for centre in som.lattice_.centres[som.labels_]}
    ax = plots.class_pies(som, X, names)
    assert len(ax.collections[1].get_paths()) == len(set(zip(som.labels_, y, strict=True)))
    assert len(ax.get_legend().get_texts()) == 3


def test_groups_assigns_one_color_to_each_cluster(som):
    colors = plots.groups(som, 3).collections[0].get_facecolors()[som.labels_]
    assert len({(label, *color) for label, color in zip(y, colors, strict=True)}) == 3


def test_trajectory_marks_the_first_and_last_winners(som):
    points = [
        line.get_xydata()[0] for line in plots.trajectory(som, X[:8], plots.color_map(som)).lines
    ]
    assert_array_equal(points, som.lattice_.centres[som.labels_[[0, 7]]])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_lattice_in_space_draws_every_edge_and_unit(som, dimensions):
    ax = plots.lattice_in_space(som, X, dimensions=dimensions)
    mesh = ax.lines[0].get_data_3d()[0] if dimensions == 3 else ax.lines[0].get_xdata()
    assert np.isnan(mesh).sum() == len(som.edges_) + len(som.prototypes_)


def test_training_curves_plots_the_history(som):
    errors = plots.training_curves(som).lines[0].get_ydata()
    assert list(errors) == [record["quantization_error"] for record in som.history_]


def test_the_last_animation_frame_is_the_trained_map(tmp_path):
    som, ax = SOM((3, 3), training="online", random_state=0), plt.subplot()
    plots.animate_training(som, X[:, :2], ax=ax, n_frames=6).save(
        tmp_path / "a.gif", writer="pillow"
    )
    assert Image.open(tmp_path / "a.gif").n_frames == 6
    assert_allclose(ax.lines[0].get_xydata()[0], som.fit(X[:, :2]).prototypes_[0])


def test_similar_prototypes_have_similar_colors():
    rgb = matplotlib.colors.to_rgba_array(similarity_colors(X))
    color_distances = np.linalg.norm(rgb[:, None] - rgb, axis=2)
    assert color_distances[y[:, None] == y].mean() < color_distances[y[:, None] != y].mean() / 3
    assert len(set(get_group_colors(31))) == 31


def test_voronoi_edges_are_equidistant_from_two_prototypes():
    X, y = make_blobs(300, 2)
    model = GLVQ("matrix", prototypes_per_class=3, random_state=0).fit(X, y)
    ax = plots.prototypes(model, X, y)
    midpoints = np.mean(ax.collections[-1].get_segments(), axis=1)
    midpoints = midpoints[(np.abs(midpoints - X.mean(axis=0)) < 20).all(axis=1)]
    distances = model.nearest(midpoints, 2).distances
    assert len(midpoints) > 5
    np.testing.assert_allclose(distances[:, 0], distances[:, 1])
    widths = [bar.get_width() for bar in plots.relevances(model).patches]
    assert widths == sorted(model.feature_importances_)


def test_graphs_and_boxes_show_every_edge_and_category():
    X, y = make_blobs()
    gas, art = GrowingNeuralGas(20, random_state=0).fit(X), ARTMAP().fit(X, y)
    assert len(plots.graph(gas, X).lines[0].get_xdata()) == 3 * (len(gas.edges_) + 20)
    corners = [box.get_xy() for box in plots.boxes(art, X, features=(3, 1)).patches]
    np.testing.assert_allclose(corners, art.boxes_[:, 0, [3, 1]])


@pytest.mark.parametrize("estimator_class", [Adaline, Madaline, Backprop, MLPClassifier])
def test_the_first_weight_matrix_applies_to_unscaled_input(estimator_class):
    X, y = make_blobs(100, 2, 2)
    model = estimator_class(random_state=0).fit(X, y)
    ax, first = plots.hidden_lines(model, X, y), get_weight_matrices(model)[0]
    points = np.array([[*line.get_xy2(), 1] for line in ax.lines])
    assert_allclose(np.diag(points @ first), 0, atol=1e-4)
    if estimator_class is MLPClassifier:
        assert_allclose(
            np.maximum(0, X @ first[:2] + first[2]), model.layer_outputs(X)[0], atol=1e-4
        )


def test_network_draws_every_connection():
    assert len(plots.network(ThresholdNetwork.xor(skip_links=True)).patches) == 5


def test_boundary_path_and_separating_plane_draw_the_boundaries():
    X, y = make_blobs(100, 3, 2, seed=2)
    perceptron = Perceptron(keep_path=True, random_state=0).fit(X[:, :2], y)
    assert len(plots.boundary_path(perceptron, X[:, :2], y).lines) == min(30, len(perceptron.path_))
    assert len(plots.separating_plane(separate(X, y), X, y).collections) == 2


def test_descent_paths_on_the_error_surface_reach_different_minima():
    X = np.linspace(-3, 3, 60)[:, None]
    y = np.abs(X[:, 0] - 0.3) < 1.2
    unit = Backprop((), init=[[[0.0], [2.0]]], n_epochs=0).fit(X, y)
    ax = plots.error_surface(unit, X, y, [(0, 0, 0)], starts=[[-0.5], [0.5]])
    assert ax.lines[2].get_xdata() < -1 < 1 < ax.lines[4].get_xdata()


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        *((plot, [SOM()]) for plot in (plots.u_matrix, plots.component_planes, plots.color_map)),
        *((plot, [SOM()]) for plot in (plots.hits, plots.groups, plots.training_curves)),
        *((plot, [SOM(), X, y]) for plot in (plots.labels, plots.class_pies, plots.prototypes)),
        *((plot, [SOM(), X]) for plot in (plots.trajectory, plots.lattice_in_space)),
        (plots.relevances, [GLVQ()]),
        (plots.network, [Madaline()]),
        (plots.boundary_path, [Perceptron(), X[:, :2], y]),
        (plots.separating_plane, [Perceptron(), X[:, :3], y]),
        (plots.error_surface, [Backprop(), X, y, [(0, 0, 0)]]),
    ],
)
def test_an_unfitted_model_raises_not_fitted_error(plot, arguments):
    with pytest.raises(NotFittedError):
        plot(*arguments)
