"""Accuracy on small public tables, beside published figures and scikit-learn's MLP."""

import re
import warnings

import numpy as np
import polars as pl
from sklearn import datasets, neural_network
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nervura
from benchmarks.harness.output import print_header, print_row
from benchmarks.harness.workloads import DATA_DIRECTORY

TABLE_DIRECTORY = DATA_DIRECTORY / "tables"


def load_labelled_table(name):
    table = np.loadtxt(TABLE_DIRECTORY / name, str, delimiter=",")
    return table[:, :-1].astype(float), table[:, -1]


def load_sonar_split():
    """The authors' own split: a star marks a training row."""
    records = [
        (np.array(values.split(), float), class_name, bool(star))
        for class_name in ("mines", "rocks")
        for star, values in re.findall(
            r"(\*?)C[MR]\d+:\s*\{([^}]*)\}", (TABLE_DIRECTORY / f"sonar.{class_name}").read_text()
        )
    ]
    X, y, is_training = map(np.array, zip(*records, strict=True))
    return X, y, [(np.flatnonzero(is_training), np.flatnonzero(~is_training))]


def load_vowels():
    X, y = load_labelled_table("vowel-context.data")
    return X[:, 3:], y, [(np.flatnonzero(X[:, 0] == 0), np.flatnonzero(X[:, 0] == 1))]


def compute_mean_score(make_model, X, y, splits, n_seeds):
    scores = []
    for seed in range(n_seeds):
        folds = (
            KFold(splits, shuffle=True, random_state=seed) if isinstance(splits, int) else splits
        )
        scores.append(cross_val_score(make_model(random_state=seed), X, y, cv=folds).mean())
    return np.mean(scores)


def compare_with_published():
    print_header("Data", "Published", "`Perceptron`", "`Backprop(12)`", "`MLPClassifier`")
    first_200 = [(np.arange(200), np.arange(200, 351))]
    for name, published_score, problem in [
        ("Sonar, 13-fold", "84.7%, backprop", (*load_labelled_table("sonar.all-data"), 13)),
        ("Sonar, the authors' split", "90.4%, backprop", load_sonar_split()),
        (
            "Ionosphere, first 200 rows train",
            "90.7%, perceptron; over 96%, backprop",
            (*load_labelled_table("ionosphere.data"), first_200),
        ),
        ("Vowels, unseen speakers", "51%, MLP", load_vowels()),
    ]:
        models = nervura.Perceptron, nervura.Backprop, nervura.MLPClassifier
        print_row(
            name,
            published_score,
            *(f"{compute_mean_score(make_model, *problem, 10):.1%}" for make_model in models),
        )


def compare_with_sklearn():
    countries = nervura.read_table(TABLE_DIRECTORY / "countries.csv").drop_nulls("LifeExpectancy")
    numbers = countries.select(pl.selectors.numeric()).drop("LifeExpectancy").to_numpy()
    problems = {
        "MLPClassifier": {
            "Sonar": (*load_labelled_table("sonar.all-data"), 5),
            "Ionosphere": (*load_labelled_table("ionosphere.data"), 5),
            "Vowels, unseen speakers": load_vowels(),
            "Digits": (*datasets.load_digits(return_X_y=True), 5),
            "Wine": (*datasets.load_wine(return_X_y=True), 5),
            "Breast cancer": (*datasets.load_breast_cancer(return_X_y=True), 5),
        },
        "MLPRegressor": {
            "Diabetes": (*datasets.load_diabetes(return_X_y=True), 5),
            "Friedman's first, 1,000 rows": (
                *datasets.make_friedman1(1000, noise=1, random_state=0),
                5,
            ),
            "Life expectancy of 210 countries": (
                numbers,
                countries["LifeExpectancy"].to_numpy(),
                5,
            ),
        },
    }
    for class_name, problems_by_name in problems.items():
        print_header(
            "Accuracy" if class_name == "MLPClassifier" else "R²",
            f"`{class_name}`",
            "scikit-learn's",
        )
        rows = {
            name: [
                compute_mean_score(_wrap_in_pipeline(getattr(module, class_name)), *problem, 3)
                for module in (nervura, neural_network)
            ]
            for name, problem in problems_by_name.items()
        }
        for name, scores in (rows | {"Mean": np.mean(list(rows.values()), axis=0)}).items():
            print_row(name, *(f"{score:.3f}" for score in scores))


def _wrap_in_pipeline(model_class):
    return lambda **parameters: make_pipeline(
        SimpleImputer(), StandardScaler(), model_class(**parameters)
    )


def run_suite():
    with warnings.catch_warnings(action="ignore"):
        compare_with_published()
        compare_with_sklearn()
