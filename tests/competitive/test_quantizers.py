import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from support.samples import add_missing_values, make_blobs

from nervura import LBG, CompetitiveLearning, GrowingGrid, GrowingNeuralGas, NeuralGas

rng = np.random.default_rng(0)
NORMAL_ROWS, INITIAL_PROTOTYPES = rng.normal(size=(300, 3)), rng.normal(size=(40, 3))
UNIFORM_ROWS = rng.random((3000, 2))
CONSTANT_RATE_EPOCH = {
    "learning_rate": 0.1,
    "final_learning_rate": 0.1,
    "n_epochs": 1,
    "shuffle": False,
}


def make_concentric_rings(n_rows=2000):
    angles, labels = np.random.default_rng(1).random(n_rows) * 2 * np.pi, np.arange(n_rows) % 2
    radii = 1 + labels + np.random.default_rng(2).normal(scale=0.04, size=n_rows)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None], labels


def compute_ranks(X, prototypes):
    return cdist(X, prototypes).argsort(axis=1, kind="stable").argsort(axis=1)


def test_competitive_learning_updates_only_winner():
    expected = INITIAL_PROTOTYPES.copy()
    for x in NORMAL_ROWS:
        winner = cdist([x], expected).argmin()
        expected[winner] += 0.1 * (x - expected[winner])
    model = CompetitiveLearning(init=INITIAL_PROTOTYPES, **CONSTANT_RATE_EPOCH).fit(NORMAL_ROWS)
    assert_allclose(model.prototypes_, expected)


def test_conscience_activates_dead_units():
    def count_wins(conscience):
        model = CompetitiveLearning(
            init=UNIFORM_ROWS[:12] + 0.8, conscience=conscience, n_epochs=5, random_state=0
        )
        return np.bincount(model.fit_predict(UNIFORM_ROWS), minlength=12)

    assert count_wins(0).min() == 0
    assert count_wins(10).min() > 0.7 * 3000 / 12


def test_lbg_matches_scikit_learn_k_means():
    expected = KMeans(8, init=NORMAL_ROWS[:8], max_iter=5, tol=0).fit(NORMAL_ROWS).cluster_centers_
    model = LBG(init=NORMAL_ROWS[:8], n_epochs=5, tolerance=0).fit(NORMAL_ROWS)
    assert_allclose(model.prototypes_, expected)


def test_lbg_relocates_dead_units():
    model = LBG(init=np.vstack([UNIFORM_ROWS[:4], UNIFORM_ROWS[:4] + 50])).fit(UNIFORM_ROWS)
    assert (model.stop_reason_, len(set(model.labels_))) == ("converged", 8)


def test_lbg_u_escapes_local_minimum():
    X, y = make_blobs(900, 2, 9, seed=3)
    X = X + 100 * np.column_stack(np.divmod(y, 3))
    lbg = LBG(init=X[y < 2][:9], random_state=0).fit(X)
    lbg_u = LBG(init=X[y < 2][:9], utility=True, random_state=0).fit(X)
    assert adjusted_rand_score(lbg_u.labels_, y) == 1 > adjusted_rand_score(lbg.labels_, y)


def test_online_neural_gas_updates_units_by_rank():
    expected = INITIAL_PROTOTYPES.copy()
    for x in NORMAL_ROWS:
        ranks = compute_ranks([x], expected).T
        expected += 0.1 * np.exp(-ranks / 2) * (ranks <= 14) * (x - expected)
    model = NeuralGas(init=INITIAL_PROTOTYPES, radius=2, final_radius=2, **CONSTANT_RATE_EPOCH)
    assert_allclose(model.fit(NORMAL_ROWS).prototypes_, expected)


def test_batch_neural_gas_computes_rank_weighted_means_and_joins_two_nearest_units():
    weights = np.exp(-compute_ranks(NORMAL_ROWS, INITIAL_PROTOTYPES) / 6)
    model = NeuralGas(
        init=INITIAL_PROTOTYPES, training="batch", radius=6, final_radius=6, n_epochs=1
    )
    model.fit(NORMAL_ROWS)
    assert_allclose(model.prototypes_, weights.T @ NORMAL_ROWS / weights.sum(axis=0)[:, None])
    pairs = np.sort(cdist(NORMAL_ROWS, model.prototypes_).argsort(axis=1)[:, :2])
    assert_array_equal(model.edges_, np.unique(pairs, axis=0))
    assert model.graph_.sum() == 2 * len(model.edges_)


def test_neural_gas_partial_fit_removes_expired_edges():
    model = NeuralGas(20, random_state=0).fit(UNIFORM_ROWS)
    n_edges = len(model.edges_)
    assert len(model.partial_fit(UNIFORM_ROWS[:1]).edges_) >= n_edges
    assert len(model.partial_fit(np.tile(UNIFORM_ROWS[:1], (1200, 1))).edges_) == 1


def test_neural_gas_resumes_schedule_after_partial_fit():
    model = NeuralGas(20, random_state=0).partial_fit(UNIFORM_ROWS[:100])
    list(model.fit_steps(UNIFORM_ROWS, resume=True))
    assert (model.n_iter_, model.stop_reason_) == (4000, "schedule ended")


def run_naive_growing_gas(prototypes, X, max_units):
    W, errors, ages = list(prototypes.copy()), [0.0, 0.0], {frozenset((0, 1)): 0}
    for step, x in enumerate(X, start=1):
        costs = ((x - np.array(W)) ** 2).sum(axis=1)
        winner, second = np.argsort(costs, kind="stable")[:2]
        errors[winner] += costs[winner]
        W[winner] = W[winner] + 0.05 * (x - W[winner])
        for edge in [edge for edge in ages if winner in edge]:
            (neighbor,) = edge - {winner}
            W[neighbor], ages[edge] = W[neighbor] + 0.002 * (x - W[neighbor]), ages[edge] + 1
        ages[frozenset((winner, second))] = 0
        ages = {edge: age for edge, age in ages.items() if age <= 50}
        if step % 100 == 0 and len(W) < max_units:
            q = np.argmax(errors)  # q and f are the names in Fritzke's paper.
            f = max((u for edge in ages if q in edge for u in edge - {q}), key=errors.__getitem__)
            errors[q], errors[f] = errors[q] / 2, errors[f] / 2
            del ages[frozenset((q, f))]
            ages |= {frozenset((q, len(W))): 0, frozenset((f, len(W))): 0}
            W.append((W[q] + W[f]) / 2)
            errors.append((errors[q] + errors[f]) / 2)
        errors = [0.999 * error for error in errors]
    return np.array(W), sorted(map(sorted, ages))


def test_growing_neural_gas_matches_naive_implementation():
    initial = GrowingNeuralGas(n_steps=0, random_state=0).fit(UNIFORM_ROWS).prototypes_
    model = GrowingNeuralGas(20, n_epochs=1, shuffle=False, random_state=0).fit(UNIFORM_ROWS)
    prototypes, edges = run_naive_growing_gas(initial, UNIFORM_ROWS, 20)
    assert_allclose(model.prototypes_, prototypes)
    assert model.edges_.tolist() == edges


@pytest.mark.parametrize("seed", range(5))
def test_growing_neural_gas_separates_rings_into_two_components(seed):
    X, labels = make_concentric_rings()
    model = GrowingNeuralGas(random_state=seed).fit(X)
    assert model.unit_components_.max() == 1
    assert adjusted_rand_score(model.predict_component(X), labels) == 1


def test_growing_neural_gas_with_utility_tracks_distribution_shift():
    def compute_relocated_fraction(utility):
        model = GrowingNeuralGas(30, utility=utility, random_state=0).fit(UNIFORM_ROWS)
        for _ in range(4):
            model.partial_fit(UNIFORM_ROWS + 5)
        return (model.prototypes_.min(axis=1) > 5).sum() / 30

    assert compute_relocated_fraction(3) > 0.9
    assert compute_relocated_fraction(None) < 0.5


def test_growing_grid_matches_aspect_ratio_and_preserves_topology():
    X = UNIFORM_ROWS * [4, 1]
    model = GrowingGrid(100, random_state=0).fit(X)
    assert 75 <= len(model.prototypes_) <= 100
    assert 2.5 < max(model.lattice_.shape) / min(model.lattice_.shape) < 6
    assert model.lattice_.are_adjacent(*model.nearest(X, 2).units.T).mean() > 0.98


@pytest.mark.parametrize(
    "estimator_class", [CompetitiveLearning, LBG, NeuralGas, GrowingNeuralGas, GrowingGrid]
)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_quantizer_supports_missing_values_sample_weights_and_metric(estimator_class, metric):
    X, y = make_blobs()
    model = estimator_class(12, metric=metric, random_state=0)
    model.fit(add_missing_values(X), sample_weight=y < 2)
    distances = cdist(X, model.prototypes_, metric.replace("manhattan", "cityblock"))
    assert_array_equal(model.predict(X), distances.argmin(axis=1))
    assert distances[y < 2].min(axis=1).mean() < 0.4 * distances[y == 2].min(axis=1).mean()


@pytest.mark.parametrize("attribute", ["graph_", "unit_components_"])
def test_graph_attributes_require_fit(attribute):
    with pytest.raises(NotFittedError):
        getattr(NeuralGas(), attribute)
