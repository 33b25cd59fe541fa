"""Perceptrons, backpropagation and Adam beside their fastest peers."""

from functools import partial

import nervura
from benchmarks.harness.comparison import (
    ACCURACY,
    Comparison,
    load_letters_with_model,
    predict_test_rows,
    run_comparisons,
)
from benchmarks.harness.workloads import load_labelled_fashion, load_labelled_letters

PLAIN_ADAM = {
    "activation": "relu",
    "schedule": "constant",
    "weight_decay": 0,
    "dropout": 0,
    "label_smoothing": 0,
}
SKLEARN_MLP, TORCH_MLP = ("scikit-learn", "prepare_sklearn_mlp"), ("PyTorch", "prepare_torch_mlp")
FANN = "FANN", "prepare_fann_backprop"


def make_training_comparison(name, load_data, make_model, peer):
    def fit_model(data, seed):
        return make_model(random_state=seed).fit(data["X"], data["y"])

    return Comparison(name, load_data, fit_model, *peer, ACCURACY, predict_test_rows)


def make_adam_comparison(name, load_data, layer_sizes, batch_size, n_epochs, peer):
    parameters = {"hidden_layer_sizes": layer_sizes, "batch_size": batch_size, "n_epochs": n_epochs}
    return make_training_comparison(
        f"Adam, {name}, batch {batch_size}, {n_epochs} epochs",
        lambda: load_data() | parameters,
        partial(nervura.MLPClassifier, **parameters, **PLAIN_ADAM),
        peer,
    )


COMPARISONS = [
    *(
        make_training_comparison(
            f"Perceptron, 5 epochs, {name}",
            load_data,
            partial(nervura.Perceptron, n_epochs=5),
            ("scikit-learn", "prepare_sklearn_perceptron"),
        )
        for name, load_data in (
            ("letters", load_labelled_letters),
            ("fashion", load_labelled_fashion),
        )
    ),
    make_training_comparison(
        "Backprop by pattern, 16-64-26, 10 epochs",
        load_labelled_letters,
        partial(nervura.Backprop, 64, n_epochs=10),
        FANN,
    ),
    make_training_comparison(
        "The same, by cross-entropy at a rate of 0.1",
        load_labelled_letters,
        partial(nervura.Backprop, 64, n_epochs=10, loss="cross_entropy", learning_rate=0.1),
        FANN,
    ),
    make_adam_comparison("16-64-26", load_labelled_letters, (64,), 32, 10, SKLEARN_MLP),
    make_adam_comparison("16-128-128-26", load_labelled_letters, (128, 128), 200, 20, TORCH_MLP),
    make_adam_comparison("784-256-10", load_labelled_fashion, (256,), 200, 3, TORCH_MLP),
    make_training_comparison(
        "Each side's default MLP, letters",
        load_labelled_letters,
        nervura.MLPClassifier,
        SKLEARN_MLP,
    ),
    Comparison(
        "Those MLPs, predicting 4,000 rows one by one",
        lambda: load_letters_with_model(nervura.MLPClassifier(random_state=0)),
        lambda data, seed: [data["model"].predict(row)[0] for row in data["X_test"][:, None]],
        "scikit-learn",
        "prepare_sklearn_one_row",
        ACCURACY,
    ),
]


def run_suite():
    run_comparisons(COMPARISONS)
