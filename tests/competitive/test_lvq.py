import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from support.samples import add_missing_values, load_letters, load_phonemes, make_blobs

from nervura import LVQ, NervuraError, SOMClassifier, read_codebook, write_codebook

RULES = ["lvq1", "olvq1", "lvq2.1", "lvq3"]


def run_naive_lvq(rule, prototypes, labels, X, y, initial_rate=0.2, window=0.3, epsilon=0.1):
    W, unit_rates = prototypes.copy(), np.full(len(prototypes), initial_rate)
    for step, (x, label) in enumerate(zip(X, y, strict=True)):
        differences, rate = np.nan_to_num(x - W), initial_rate * (len(X) - step) / len(X)
        distances = np.linalg.norm(differences, axis=1)
        i, j = np.argsort(distances, kind="stable")[:2]
        sign = 1 if labels[i] == label else -1
        if rule == "lvq1":
            W[i] += sign * rate * differences[i]
        elif rule == "olvq1":
            W[i] += sign * unit_rates[i] * differences[i]
            unit_rates[i] = min(initial_rate, unit_rates[i] / (1 + sign * unit_rates[i]))
        elif (labels[i] == label) != (labels[j] == label):
            if distances[i] / distances[j] > (1 - window) / (1 + window):
                W[[i, j]] += sign * rate * differences[[i, j]] * [[1], [-1]]
        elif rule == "lvq3" and sign > 0:
            W[[i, j]] += epsilon * rate * differences[[i, j]]
    return W


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("n_features", "n_units"), [(1, 3), (3, 40), (17, 9)])
@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_one_epoch_matches_naive_implementation(rule, n_features, n_units, missing_fraction):
    rng = np.random.default_rng(0)
    X = add_missing_values(rng.normal(size=(200, n_features)), missing_fraction)
    y = rng.integers(3, size=200)
    init = rng.normal(size=(n_units, n_features)), np.arange(n_units) % 3
    model = LVQ(rule, init=init, n_epochs=1, shuffle=False, learning_rate=0.2, window=0.3)
    assert_allclose(model.fit(X, y).prototypes_, run_naive_lvq(rule, *init, X, y), rtol=1e-9)


def test_lvq1_matches_worked_example():
    init = [[0], [10]], ["a", "b"]
    model = LVQ("lvq1", init=init, n_epochs=1, shuffle=False, learning_rate=0.5)
    assert model.fit([[2], [8]], ["a", "a"]).prototypes_.tolist() == [[1], [10.5]]


def test_training_stops_at_target_error():
    model = LVQ(target_error=0, n_epochs=50, random_state=0).fit(*make_blobs())
    assert (model.stop_reason_, model.n_iter_) == ("target error", 300)


def test_map_init_improves_accuracy_and_preserves_lattice():
    X, y = load_digits(return_X_y=True)
    som = SOMClassifier((6, 6), random_state=0).fit(X[::2], y[::2])
    lvq = LVQ(init=som, random_state=0).fit(X[::2], y[::2])
    assert lvq.lattice_ == som.lattice_
    assert lvq.score(X[1::2], y[1::2]) > som.score(X[1::2], y[1::2])
    from_unfitted_map = LVQ(init=SOMClassifier((6, 6), random_state=0), random_state=0)
    assert_allclose(from_unfitted_map.fit(X[::2], y[::2]).prototypes_, lvq.prototypes_)


def test_neighbors_within_radius_are_updated():
    X = np.linspace(0, 1, 50)[:, None]
    som = SOMClassifier((7,), random_state=0).fit(X, X[:, 0] > 2)
    lvq = LVQ("lvq1", init=som, radius=1, n_steps=1).fit([[0.5]], [False])
    updated_units = np.flatnonzero(np.abs(lvq.prototypes_ - som.prototypes_) > 1e-3)
    assert updated_units.tolist() == [2, 4]  # The winner, unit 3, already equals the row.


def test_radius_requires_map_init():
    with pytest.raises(NervuraError, match="radius=1 requires a SOMClassifier"):
        LVQ(radius=1).fit(*make_blobs())


def test_init_requires_one_label_per_prototype():
    with pytest.raises(NervuraError, match=r"shape \(1,\); expected \(2,\)"):
        LVQ(init=([[0], [1]], ["a"])).fit([[0], [1]], ["a", "b"])


def test_explain_returns_winner_rival_and_margin():
    X, y = make_blobs()
    model = LVQ(random_state=0).fit(X, y)
    explanation, distances = model.explain(X), cdist(X, model.prototypes_)
    assert_array_equal(explanation.units, distances.argmin(axis=1))
    distances[model.prototype_labels_ == model.predict(X)[:, None]] = np.inf
    assert_array_equal(explanation.rivals, distances.argmin(axis=1))
    margins = explanation.rival_distances**2 - explanation.distances**2
    assert_allclose(explanation.evidence.sum(axis=1), margins)
    assert model.explain([[np.nan] * 5]).rivals.tolist() == [-1]


def test_codebook_round_trip_preserves_model(tmp_path):
    X, y = make_blobs()
    model = LVQ(random_state=0).fit(X, np.array(["a", "#", "c"])[y])
    write_codebook(model, tmp_path / "model.cod")
    loaded = read_codebook(tmp_path / "model.cod")
    assert_array_equal(loaded.prototypes_, model.prototypes_)
    assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.reference
@pytest.mark.parametrize("rule", RULES)
def test_training_reproduces_lvq_pak_codebooks(public_data, rule):
    directory = public_data / "kohonen_pak/reference"
    initial = read_codebook(directory / "lvq_even.cod")
    # LVQ_PAK's LVQ2.1 and LVQ3 break ties towards the highest index.
    order = slice(None, None, 1 if rule in ("lvq1", "olvq1") else -1)
    distance_ratio = (0.7 / 1.3) ** 0.5
    model = LVQ(
        rule,
        init=(initial.prototypes_[order], initial.prototype_labels_[order]),
        n_steps=500,
        shuffle=False,
        window=(1 - distance_ratio) / (1 + distance_ratio),
    ).fit(*load_phonemes(public_data, "ex1.dat"))
    expected = read_codebook(directory / f"even_{rule.removesuffix('.1')}_500.cod").prototypes_
    assert_allclose(model.prototypes_[order], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.reference
def test_lvq_pak_example_has_published_accuracy(public_data):
    model = read_codebook(public_data / "kohonen_pak/reference/lvq_example_final.cod")
    assert round(100 * model.score(*load_phonemes(public_data, "ex2.dat")), 2) == 90.11


@pytest.mark.reference
def test_lvq_improves_on_initial_map_for_letters(public_data):
    train, test = load_letters(public_data)
    som = SOMClassifier((20, 20), random_state=0).fit(*train)
    assert LVQ(init=som, random_state=0).fit(*train).score(*test) > som.score(*test) + 0.03
