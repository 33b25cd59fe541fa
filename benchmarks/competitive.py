"""LVQ, ART and LBG beside their fastest peers."""

import numpy as np
from scipy.spatial.distance import cdist

import nervura
from benchmarks.harness import workloads
from benchmarks.harness.comparison import (
    ACCURACY,
    Comparison,
    QualityMetric,
    load_letters_with_model,
    predict_test_rows,
    run_comparisons,
)


def compute_quantization_error(data, prototypes):
    return cdist(data["X"][:: 1 + len(data["X"]) // 20_001], prototypes).min(axis=1).mean()


def compute_winner_accuracy(data, winners):
    return np.mean(winners[:5000] == cdist(data["X"][:5000], data["prototypes"]).argmin(axis=1))


def load_letters_with_codebook():
    data = workloads.load_labelled_letters()
    indices = np.concatenate([np.flatnonzero(data["y"] == label)[:20] for label in range(26)])
    return data | {"prototypes": data["X"][indices], "prototype_labels": data["y"][indices]}


def make_cells_with_codebook():
    X = workloads.make_cells()
    model = nervura.LBG(900, n_epochs=3, random_state=0).fit(X)
    return {"X": X, "prototypes": model.prototypes_.astype(np.float32), "model": model}


def fit_olvq1(data, seed):
    codebook = data["prototypes"], data["prototype_labels"]
    return nervura.LVQ(init=codebook, n_steps=160_000, random_state=seed).fit(data["X"], data["y"])


def make_lbg_comparison(workload_name, n_units):
    return Comparison(
        f"LBG, 10 epochs, {workload_name}, {n_units} units",
        lambda: {"X": workloads.WORKLOADS[workload_name](), "n_units": n_units},
        lambda data, seed: nervura.LBG(n_units, n_epochs=10, random_state=seed).fit(data["X"]),
        "faiss",
        "prepare_faiss_kmeans",
        QualityMetric("quantization error", compute_quantization_error),
        lambda data, model: model.prototypes_,
    )


COMPARISONS = [
    Comparison(
        "OLVQ1, letters, 520 prototypes, 160,000 steps",
        load_letters_with_codebook,
        fit_olvq1,
        "R class",
        "prepare_r_olvq1",
        ACCURACY,
        predict_test_rows,
    ),
    Comparison(
        "Fuzzy ART, 3,000 letters, vigilance 0.7",
        lambda: {"X": workloads.load_letters()[:3000]},
        lambda data, seed: nervura.FuzzyART(0.7).fit(data["X"]),
        "artlib",
        "prepare_artlib_fuzzy",
        QualityMetric("categories", lambda data, templates: len(templates)),
        lambda data, model: model.templates_,
    ),
    Comparison(
        "ARTMAP, letters",
        workloads.load_labelled_letters,
        lambda data, seed: nervura.ARTMAP().fit(data["X"], data["y"]),
        "artlib (C++)",
        "prepare_artlib_artmap",
        ACCURACY,
        predict_test_rows,
    ),
    Comparison(
        "ARTMAP, predicting 4,000 letters",
        lambda: load_letters_with_model(nervura.ARTMAP()),
        lambda data, seed: predict_test_rows(data, data["model"]),
        "artlib (C++)",
        "prepare_artlib_artmap_predict",
        ACCURACY,
    ),
    make_lbg_comparison("letters", 400),
    make_lbg_comparison("cells", 900),
    Comparison(
        "Predicting cells, 900 prototypes",
        make_cells_with_codebook,
        lambda data, seed: data["model"].predict(data["X"]),
        "faiss",
        "prepare_faiss_search",
        QualityMetric("correct winners", compute_winner_accuracy),
    ),
]


def run_suite():
    run_comparisons(COMPARISONS)
