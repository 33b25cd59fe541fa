import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.datasets import load_diabetes, make_circles, make_classification, make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import cross_val_score
from support.samples import load_letters, make_blobs

from nervura import MLPClassifier, MLPRegressor, NervuraError
from nervura.perceptrons.mlp_solvers import compute_loss_and_gradient
from nervura.training.context import FitArguments

rng = np.random.default_rng(0)
X, y, TARGETS = rng.normal(size=(23, 35)), np.arange(23) % 3, rng.normal(size=(23, 34))
ACTIVATION_FUNCTIONS = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.maximum(z, z / 100),
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "silu": lambda z: z * special.expit(z),
}


def compute_naive_outputs(model, rows):
    values = (rows - model.scaling_[0]) * model.scaling_[1]
    for i, (weights, biases) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        values = (
            ACTIVATION_FUNCTIONS[model.activation](values) if i else values
        ) @ weights + biases
    return values


@pytest.mark.parametrize("activation", ACTIVATION_FUNCTIONS)
@pytest.mark.parametrize(
    ("estimator_class", "targets"), [(MLPClassifier, y), (MLPRegressor, TARGETS)]
)
def test_the_gradient_matches_finite_differences_of_a_naive_loss(
    activation, estimator_class, targets
):
    weights = 1 + np.arange(23) % 2
    model = estimator_class(
        (40, 7), activation=activation, solver="lbfgs", weight_decay=0, n_epochs=0, random_state=0
    )
    source = model.fit(X, targets)._make_source(FitArguments(X, targets, weights), reset=False)

    def compute_naive_loss():
        outputs = compute_naive_outputs(model, X)
        if estimator_class is MLPClassifier:
            terms = -(0.9 * np.eye(3)[y] + 0.1 / 3) * special.log_softmax(outputs, axis=1)
        else:
            terms = (outputs - (TARGETS - TARGETS.mean(0)) / TARGETS.std(0)) ** 2 / 2
        return np.average(terms.sum(axis=1), weights=weights)

    loss, gradient = compute_loss_and_gradient(model, source, model.weights_)
    assert loss == pytest.approx(compute_naive_loss(), rel=1e-12)
    direction = rng.normal(size=len(gradient))
    model.weights_ += 1e-7 * direction
    assert (compute_naive_loss() - loss) / 1e-7 == pytest.approx(gradient @ direction, rel=1e-3)


@pytest.mark.parametrize("solver", ["adamw", "sgd"])
def test_updates_match_the_naive_optimizer(solver):
    parameters = {"schedule": "constant", "learning_rate": 0.01, "weight_decay": 0.1, "dropout": 0}
    model = MLPRegressor((), solver=solver, n_epochs=0, random_state=0, **parameters).fit(
        X, TARGETS
    )
    weights, mean, square = np.vstack([model.coefs_[0], model.intercepts_[0]]).astype(float), 0, 0
    inputs = np.pad((X - X.mean(0)) / X.std(0), ((0, 0), (0, 1)), constant_values=1)
    for t in range(1, 6):
        gradient = inputs.T @ (inputs @ weights - (TARGETS - TARGETS.mean(0)) / TARGETS.std(0)) / 23
        if solver == "sgd":
            mean = 0.9 * mean - 0.01 * (gradient + 0.1 * weights)
            weights += mean
        else:
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            weights -= 0.01 * (
                0.1 * weights + mean / (1 - 0.9**t) / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)
            )
    assert_allclose(model.set_params(n_epochs=5).fit(X, TARGETS).coefs_[0], weights[:-1], atol=1e-4)


def test_sharding_a_minibatch_changes_only_the_rounding(monkeypatch):
    def fit_weights(n_jobs):
        model = MLPClassifier(20, n_epochs=3, dropout=0, n_jobs=n_jobs, random_state=0)
        return model.fit(*make_blobs()).weights_

    unsharded = fit_weights(1)
    monkeypatch.setattr("nervura.perceptrons.data_parallel.MIN_PARALLEL_WORK", 0)
    assert_array_equal(fit_weights(1), fit_weights(2))
    assert 0 < np.abs(fit_weights(2) - unsharded).max() < 1e-4


def test_outputs_do_not_depend_on_the_batch_size_or_on_sparsity():
    rows, labels = make_blobs(5000)
    model = MLPClassifier((70, 33), n_epochs=1, random_state=0).fit(rows, labels)
    scores = model.decision_function(rows)
    assert_allclose(scores, compute_naive_outputs(model, rows), atol=1e-4)
    assert_array_equal(model.decision_function(rows[4999:]), scores[4999:])
    assert_array_equal(model.decision_function(sparse.csr_array(rows)), scores)


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_probabilities_are_calibrated(n_rows):
    rows, labels = make_classification(
        n_rows + 3000, 10, n_informative=5, flip_y=0.1, random_state=0
    )
    model = MLPClassifier(random_state=0).fit(rows[:n_rows], labels[:n_rows])
    confidence = model.predict_proba(rows[n_rows:]).max(axis=1).mean()
    assert confidence == pytest.approx(
        model.score(rows[n_rows:], labels[n_rows:]), abs=0.02 + 1 / n_rows**0.5
    )


def test_dropout_raises_the_training_loss_and_class_weight_raises_the_recall():
    rows, labels = make_classification(1500, 6, weights=[0.93], class_sep=0.4, random_state=0)
    baseline, with_dropout, balanced = (
        MLPClassifier(16, random_state=0, **{"dropout": 0} | parameters).fit(rows, labels)
        for parameters in ({}, {"dropout": 0.7}, {"class_weight": "balanced"})
    )
    assert with_dropout.history_[-1]["loss"] > baseline.history_[-1]["loss"] + 0.01
    assert (
        recall_score(labels, balanced.predict(rows))
        > recall_score(labels, baseline.predict(rows)) + 0.2
    )


def test_regressor_early_stopping_restores_the_best_weights():
    rows, targets = load_diabetes(return_X_y=True)
    model = MLPRegressor(n_epochs=500, weight_decay=0, patience=5, random_state=0)
    model.fit(rows[:200], targets[:200], validation=(rows[200:], targets[200:]))
    assert model.stop_reason_ == "no better on validation"
    loss = np.mean(((model.predict(rows[200:]) - targets[200:]) / targets[:200].std()) ** 2) / 2
    assert loss == pytest.approx(model.history_[-6]["validation_loss"])


def test_lbfgs_on_a_linear_network_finds_the_ridge_solution():
    model = MLPRegressor((), solver="lbfgs", weight_decay=0.5, random_state=0).fit(X, TARGETS)
    inputs, outputs = (X - X.mean(0)) / X.std(0), (TARGETS - TARGETS.mean(0)) / TARGETS.std(0)
    expected = Ridge(alpha=0.5 * len(X)).fit(inputs, outputs)
    assert_allclose(model.coefs_[0], expected.coef_.T, atol=1e-4)
    assert_allclose(model.intercepts_[0], 0, atol=1e-4)


def test_lbfgs_separates_concentric_circles_and_never_raises_the_loss():
    rows, labels = make_circles(300, noise=0.05, factor=0.5, random_state=0)
    model = MLPClassifier(solver="lbfgs", n_epochs=5, random_state=0).fit(rows[:100], labels[:100])
    losses = [record["loss"] for record in model.history_]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] < losses[0]
    assert model.score(rows[100:], labels[100:]) > 0.97


def test_classifier_early_stopping_restores_the_best_weights():
    rows, labels = make_classification(400, 10, flip_y=0.3, random_state=0)
    model = MLPClassifier(n_epochs=500, weight_decay=0, patience=5, random_state=0)
    model.fit(rows[:200], labels[:200], validation=(rows[200:], labels[200:]))
    losses = [record["validation_loss"] for record in model.history_]
    assert model.stop_reason_ == "no better on validation"
    assert np.argmin(losses) == len(losses) - 6
    probabilities = special.softmax(compute_naive_outputs(model, rows[200:]), axis=1)
    assert log_loss(labels[200:], probabilities) == pytest.approx(min(losses), rel=1e-4)


def test_classifier_early_stopping_validates_on_rows_that_it_does_not_train_on():
    rows, random_labels = np.random.default_rng(0).normal(size=(200, 20)), np.arange(200) % 2
    model = MLPClassifier(early_stopping=True, n_epochs=200, patience=40, random_state=0)
    last_record = model.fit(rows, random_labels).history_[-1]
    assert model.n_iter_ < 200
    assert last_record["loss"] < 0.4 < np.log(2) < last_record["validation_loss"]


def test_a_validation_class_that_is_not_in_the_training_rows_is_rejected():
    with pytest.raises(NervuraError, match="validation has the class 3"):
        MLPClassifier().fit(X, y, validation=(X, y + 1))


def test_early_stopping_rejects_too_few_rows():
    with pytest.raises(NervuraError, match="2 rows are too few for early stopping"):
        MLPClassifier(early_stopping=True).fit([[0], [1]], [0, 1])


def test_early_stopping_fits_a_constant_target():
    rows = make_blobs()[0]
    assert_allclose(
        MLPRegressor(early_stopping=True).fit(rows, np.full(300, 7)).predict(rows), 7, atol=1e-4
    )


def test_divergence_raises_an_error():
    with pytest.raises(NervuraError, match="diverged"):
        MLPRegressor(solver="sgd", learning_rate=100).fit(X, TARGETS)


def test_default_regressor_r2_on_noiseless_and_noisy_targets():
    model = MLPRegressor(random_state=0)
    assert cross_val_score(model, *make_friedman1(1000, random_state=0), cv=3).mean() > 0.97
    assert cross_val_score(model, *load_diabetes(return_X_y=True)).mean() > 0.46


def test_the_default_weight_decay_does_not_increase_with_the_row_count():
    models = [MLPClassifier(n_epochs=0).fit(*make_blobs(n_rows)) for n_rows in (168, 169, 800)]
    assert [model.weight_decay_ for model in models] == pytest.approx([0.5, 0.5, 0.25])


@pytest.mark.reference
def test_letter_recognition_accuracy(public_data):
    train, test = load_letters(public_data)
    assert MLPClassifier(random_state=0).fit(*train).score(*test) >= 0.975
