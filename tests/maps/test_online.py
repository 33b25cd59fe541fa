import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import naive
from support.samples import add_missing_values, make_blobs

from nervura import SOM, read_codebook, read_table

X, _ = make_blobs()
SQUARE = np.random.default_rng(0).random((2000, 2))


def make_online_som(shape=(6, 6), **parameters):
    return SOM(shape, training="online", **{"random_state": 0} | parameters)


def make_textbook_som(initial, shape, n_steps, rate, radius, **parameters):
    """Return an unshuffled one-stage map whose rate and radius decay linearly to 0 and 1."""
    return make_online_som(
        shape,
        init=initial,
        n_steps=n_steps,
        learning_rate=rate,
        final_learning_rate=0,
        radius=radius,
        schedule="one_stage",
        decay="linear",
        shuffle=False,
        **parameters,
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("name", ["gaussian", "bubble", "cut_gaussian", "epanechnikov"])
@pytest.mark.parametrize(
    ("shape", "kind", "toroid"),
    [
        ((6, 7), "hexagonal", False),
        ((8, 9), "hexagonal", True),
        ((2, 3, 4), "rectangular", False),
        ((20,), "hexagonal", True),
    ],
    ids=str,
)
@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_steps_match_the_naive_implementation(metric, name, shape, kind, toroid, missing_fraction):
    rows, initial, remaining = (
        add_missing_values(X[100:200], missing_fraction),
        X[: np.prod(shape)],
        1 - np.arange(150) / 150,
    )
    som = make_textbook_som(
        initial, shape, 150, 0.4, 2.9, metric=metric, neighborhood=name, lattice=kind, toroid=toroid
    )
    rows = rows[(~np.isnan(rows)).sum(axis=1) > 1]  # With one value, all cosine distances tie.
    lattice_distances = naive.compute_lattice_distances(shape, kind, toroid)
    expected = naive.run_online_steps(
        rows, initial, lattice_distances, name, 0.4 * remaining, 1 + 1.9 * remaining, metric
    )
    assert_allclose(som.fit(rows).prototypes_, expected, atol=1e-9)


def test_steps_match_a_manual_calculation():
    som = make_textbook_som([[0], [4], [8]], (3,), 2, 0.5, 1, neighborhood="bubble").fit(
        [[2], [16]]
    )
    assert som.prototypes_.ravel().tolist() == [1, 6.25, 10]  # The first row ties, and unit 0 wins.


def test_float32_near_tie_is_resolved_in_float64():
    rows = np.array([[0, 0], [9, -9]], np.float32)
    som = make_textbook_som([[1, 1e-5], [1, 0]], (2,), 1, 0.5, 0.5, neighborhood="bubble").fit(rows)
    assert som.prototypes_[:, 0].tolist() == [1, 0.5]


@pytest.mark.reference
@pytest.mark.parametrize(
    ("initial", "schedule", "result"),
    [
        *(
            (f"som_{kind}_{name}_init", (500, 0.05, 5), f"som_{kind}_{name}_500")
            for kind in ("hexa", "rect")
            for name in ("bubble", "gaussian")
        ),
        ("som_example_phase1", (10_000, 0.02, 3), "som_example_final"),
    ],
)
def test_training_reproduces_som_pak(public_data, initial, schedule, result):
    directory = public_data / "kohonen_pak"
    rows = read_table(directory / "ex.dat").to_numpy()
    first, expected = (
        read_codebook(directory / "reference" / f"{n}.cod") for n in (initial, result)
    )
    som = make_textbook_som(
        first.prototypes_,
        first.shape,
        *schedule,
        lattice=first.lattice,
        neighborhood=first.neighborhood,
    )
    assert_allclose(som.fit(rows).prototypes_, expected.prototypes_, rtol=1e-5, atol=1e-5)
    if "final" in result:
        assert round(som.quantization_error(rows), 2) == 3.57


def collect_history(som, key):
    return np.array([progress.record[key] for progress in som.fit_steps(SQUARE, every=1)])


def test_lecture_schedule_has_the_documented_rates_and_radii():
    som = make_online_som((8, 8), schedule="lecture", n_steps=700)
    rates, radii = collect_history(som, "learning_rate"), collect_history(som, "radius")
    assert_allclose(rates[[0, 100, -1]], [0.1, 0.01, 0.001], rtol=0.01)
    assert radii[0] == 4
    assert radii[99] > 1 == radii[100] == radii[-1]


@pytest.mark.parametrize(
    ("decay", "midpoint"), [("linear", 2.5), ("exponential", 2), ("inverse_time", 1.6)]
)
def test_decay_curves_have_the_expected_midpoints(decay, midpoint):
    som = make_online_som(
        schedule="one_stage",
        decay=decay,
        radius=4,
        learning_rate=0.4,
        final_learning_rate=0.1,
        n_steps=100,
    )
    assert collect_history(som, "radius")[50] == pytest.approx(midpoint)
    assert collect_history(som, "learning_rate")[50] == pytest.approx(midpoint / 10)


@pytest.mark.parametrize(
    ("parameters", "expected_steps"),
    [({"training": "online", "schedule": "one_stage", "n_steps": 100}, 51), ({"n_epochs": 5}, 3)],
)
def test_training_stops_at_min_radius(parameters, expected_steps):
    som = SOM((6, 6), radius=4, min_radius=2.5, decay="linear", **parameters).fit(SQUARE)
    assert (som.n_iter_, som.stop_reason_) == (expected_steps, "least radius")


@pytest.mark.parametrize("seed", range(3))
def test_chain_becomes_monotonic(seed):
    som = make_online_som((25,), init="sample", random_state=seed).fit(SQUARE[:, :1])
    assert abs(np.sign(np.diff(som.prototypes_[:, 0])).sum()) == 24


def test_ring_covers_a_circle_evenly():
    circle = np.column_stack([np.cos(angles := 2 * np.pi * SQUARE[:, 0]), np.sin(angles)])
    points = make_online_som((24,), toroid=True, init="random").fit(circle).prototypes_ @ [1, 1j]
    assert_allclose(np.abs(np.angle(points / np.roll(points, 1))), 2 * np.pi / 24, rtol=0.35)


@pytest.mark.parametrize("training", ["batch", "online"])
def test_3d_lattice_has_lower_topographic_error_on_a_cube(training):
    cube = np.random.default_rng(0).random((4000, 3))
    som_3d, som_2d = (
        SOM(shape, lattice="rectangular", training=training, random_state=0).fit(cube)
        for shape in ((4, 4, 4), (8, 8))
    )
    assert som_3d.transform(cube).shape == (4000, 3)
    assert som_3d.topographic_error(cube) < som_2d.topographic_error(cube) / 5


@pytest.mark.parametrize("ease_in", [None, "blend", "noise"])
def test_equal_init_converges_to_an_ordered_map(ease_in):
    assert (
        np.ptp(make_online_som(init="equal", n_steps=0).fit(SQUARE).prototypes_, axis=0).max() == 0
    )
    som = make_online_som((8, 8), init="equal", ease_in=ease_in).fit(SQUARE)
    assert som.quantization_error(SQUARE) < 0.075
    assert som.topographic_error(SQUARE) < 0.05


def test_blend_lowers_and_noise_raises_the_initial_error():
    def get_initial_error(ease_in):
        return (
            make_online_som(init="equal", ease_in=ease_in)
            .fit(SQUARE)
            .history_[0]["quantization_error"]
        )

    assert (
        5 * get_initial_error("blend") < get_initial_error(None) < get_initial_error("noise") / 1.05
    )


def test_random_init_is_close_to_the_mean():
    initial = make_online_som(init="random", n_steps=0).fit(X).prototypes_
    assert 0 < np.abs((initial - X.mean(axis=0)) / X.std(axis=0)).max() <= 0.1


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_conscience_equalizes_win_frequencies(metric, scale):
    rows = make_blobs(9000, 3)[0] * scale
    baseline, with_conscience = (
        make_online_som(metric=metric, conscience=c, final_radius=0.3).fit(rows) for c in (0, 1)
    )
    assert with_conscience.hits_.std() < 0.5 * baseline.hits_.std()
    assert_allclose(with_conscience.win_frequencies_, 1 / 36, rtol=0.15)
    assert with_conscience.quantization_error(rows) < 1.1 * baseline.quantization_error(rows)


def test_mexican_hat_repels_distant_units():
    rows, initial = np.array([[4.0], [-9], [30]]), np.arange(8.0)[:, None] + 4
    som = make_textbook_som(initial, (8,), 1, 0.5, 1, neighborhood="mexican_hat").fit(rows)
    assert_allclose(
        som.prototypes_,
        naive.run_online_steps(
            rows, initial, naive.compute_lattice_distances((8,)), "mexican_hat", [0.5], [1]
        ),
    )
    assert som.prototypes_[1] < initial[1] < initial[3] < som.prototypes_[3]


@pytest.mark.parametrize("rate", [None, 1.0])
def test_mexican_hat_prototypes_stay_bounded_and_ordered(rate):
    som = make_online_som(
        (10, 10), neighborhood="mexican_hat", learning_rate=rate, n_steps=100_000
    ).fit(SQUARE)
    assert 0 <= som.prototypes_.min() < som.prototypes_.max() <= 1
    assert som.quantization_error(SQUARE) < 0.06
    assert som.topographic_error(SQUARE) < 0.15


def test_cosine_prototypes_have_unit_norm_and_ignore_row_norms():
    som, norms = make_online_som(metric="cosine").fit(X), np.geomspace(1e-3, 1e3, len(X))[:, None]
    assert_allclose(np.linalg.norm(som.prototypes_, axis=1), 1)
    assert_allclose(
        make_online_som(metric="cosine").fit(X * norms).prototypes_, som.prototypes_, atol=1e-9
    )


def test_sample_weights_increase_the_unit_density():
    left = SQUARE[:, 0] < 0.5
    baseline, weighted = (
        make_online_som().fit(SQUARE, sample_weight=w) for w in (None, 1 + 9 * left)
    )
    assert (weighted.prototypes_[:, 0] < 0.5).sum() > (baseline.prototypes_[:, 0] < 0.5).sum() + 5
    assert make_online_som().fit(SQUARE, sample_weight=left).prototypes_[:, 0].max() < 0.5


def test_feature_weights_equal_scaled_columns():
    factors = np.array([1, 2, 3, 0.5, 1])
    weighted = make_online_som(feature_weights=factors**2).fit(X)
    assert_allclose(
        weighted.prototypes_ * factors, make_online_som().fit(X * factors).prototypes_, atol=1e-8
    )


def test_sparse_and_dense_input_give_equal_prototypes():
    rows = np.where(X > 0, X, 0)
    assert_allclose(
        make_online_som().fit(sparse.csr_array(rows)).prototypes_,
        make_online_som().fit(rows).prototypes_,
        atol=1e-8,
    )


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e5), (1e30, 0), (1e-30, 0)])
def test_float32_input_gives_the_same_quantization_error(scale, offset):
    rows = (X * scale + offset).astype(np.float32)
    error = make_online_som().fit(rows).quantization_error(rows) / scale
    assert error == pytest.approx(make_online_som().fit(X).quantization_error(X), rel=0.03)


def test_shuffle_improves_the_fit_on_sorted_rows():
    rows = SQUARE[np.argsort(SQUARE[:, 0])]
    unshuffled, shuffled = (
        make_online_som(n_epochs=1, shuffle=flag).fit(rows) for flag in (False, True)
    )
    assert shuffled.quantization_error(rows) < 0.75 * unshuffled.quantization_error(rows)


def test_partial_fit_continues_the_schedule():
    parameters = {"init": SQUARE[:36], "n_steps": 2000, "shuffle": False}
    incremental = SOM((6, 6), **parameters)
    for batch in np.array_split(SQUARE, 7):
        incremental.partial_fit(batch)
    assert_array_equal(
        incremental.prototypes_, make_online_som(**parameters).fit(SQUARE).prototypes_
    )
    assert incremental.hits_.sum() == 2000


@pytest.mark.parametrize("training", ["batch", "online"])
def test_partial_fit_after_fit_uses_the_final_radius_and_tracks_drift(training):
    som = SOM((6, 6), training=training, random_state=0).fit(SQUARE)
    before = som.quantization_error(SQUARE + 0.5)
    som.partial_fit(SQUARE[:1] + 0.5).partial_fit(np.full((1, 2), np.nan))
    assert som.quantization_error(SQUARE) < 0.12
    for _ in range(3):
        som.partial_fit(SQUARE + 0.5)
    assert som.quantization_error(SQUARE + 0.5) < before / 3
    assert som.history_[-1]["radius"] == 1
    assert som.history_[-1]["learning_rate"] > 0


@pytest.mark.parametrize(
    "parameters", [{"conscience": 1}, {"ease_in": "noise"}, {"metric": "cosine"}], ids=str
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pause_interval_does_not_change_the_result(parameters, dtype):
    stepped = make_online_som(n_steps=900, **parameters)
    list(stepped.fit_steps(X.astype(dtype), every=37))
    assert_array_equal(
        stepped.prototypes_,
        make_online_som(n_steps=900, **parameters).fit(X.astype(dtype)).prototypes_,
    )


@pytest.mark.parametrize("training", ["batch", "online"])
def test_resume_after_partial_fit_completes_the_online_schedule(training):
    parameters = {"init": SQUARE[:36], "n_steps": 5000, "shuffle": False}
    som = SOM((6, 6), training=training, **parameters).partial_fit(SQUARE)
    list(som.fit_steps(SQUARE, resume=True))
    assert_array_equal(som.prototypes_, make_online_som(**parameters).fit(SQUARE).prototypes_)
