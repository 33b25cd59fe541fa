"""The agreement of `map_table`'s groups with reference labels, beside scikit-learn and Genie."""

import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import nervura
from benchmarks.harness.output import print_header, print_row
from benchmarks.harness.workloads import DATA_DIRECTORY

PEER_COUNTS = range(2, 21)


def standardize_table(table):
    """Return z-scores and one-hot levels, with each missing number at its column's mean."""
    columns = [
        ((column - column.mean()) / (column.std(ddof=0) or 1)).fill_nan(0).fill_null(0).to_frame()
        if column.dtype.is_numeric()
        else column.to_dummies(drop_nulls=True)
        for column in table
        if column.count()
    ]
    return np.hstack([column.to_numpy().astype(float) for column in columns])


def cluster_with_nervura(table, count):
    return nervura.map_table(table, groups=count).rows["group"].fill_null("").to_numpy()


def cluster_with_kmeans(table, count):
    X = standardize_table(table)
    if count:
        return KMeans(count, n_init=10, random_state=0).fit_predict(X)
    labelings = (KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in PEER_COUNTS)
    return max(labelings, key=lambda y: silhouette_score(X, y, sample_size=1500, random_state=0))


def cluster_with_mixture(table, count):
    X = standardize_table(table)
    options = {"covariance_type": "diag" if X.shape[1] > 20 else "full", "reg_covar": 1e-3}
    mixtures = [
        GaussianMixture(k, n_init=3 if count else 1, random_state=0, **options).fit(X)
        for k in ([count] if count else PEER_COUNTS)
    ]
    return min(mixtures, key=lambda mixture: mixture.bic(X)).predict(X)


def cluster_by_density(table, count):
    """HDBSCAN cannot be given a count, and Genie cannot select one."""
    from genieclust import Genie

    model = Genie(count) if count else HDBSCAN(max(5, len(table) // 100), copy=True)
    return model.fit_predict(standardize_table(table))


METHODS = {
    "nervura": cluster_with_nervura,
    "k-means (silhouette)": cluster_with_kmeans,
    "Gaussian mixture (BIC)": cluster_with_mixture,
    "HDBSCAN; Genie if given": cluster_by_density,
}


def score_table(path, cluster):
    """Return the adjusted Rand index with a selected count, and with the given one."""
    frame = pl.read_parquet(path)
    references = frame.select(r"^target(_\d)?$")
    table = frame.drop(references.columns)

    def score_labels(labels, reference):
        is_labelled = reference.to_numpy() > 0  # Label 0 marks noise.
        return adjusted_rand_score(reference.filter(is_labelled), labels[is_labelled])

    selected = cluster(table, None)
    given = cluster(table, len(set(frame["target"]) - {0}))
    best_score = max(score_labels(selected, reference) for reference in references)
    return best_score, score_labels(given, frame["target"])


def run_suite(method_names=tuple(METHODS)):
    """Print the mean scores. Every third table, from the second, was excluded from tuning."""
    warnings.simplefilter("ignore")
    for suite in "shapes", "clusters":
        paths = sorted((DATA_DIRECTORY / "suites" / suite).glob("*.parquet"))
        if not paths:
            sys.exit(f"NERVURA_DATA has no suites/{suite}. See docs/reference-data.md.")
        print_header(f"{suite}, {len(paths)} tables", "Selected", "Given", "Held out", "Held out")
        for name in method_names:
            scores = np.array([score_table(path, METHODS[name]) for path in paths])
            means = *scores.mean(axis=0), *scores[1::3].mean(axis=0)
            print_row(name, *(f"{mean:.3f}" for mean in means))


def run_verdict_suite():
    """Count the verdicts on 100 tables of independent unimodal columns."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.null_tables import make_null_table

    warnings.simplefilter("ignore")
    summaries = [nervura.map_table(make_null_table(seed)).summary for seed in range(100)]
    outcomes = Counter(
        (summary["separation"]["verdict"], len(summary["groups"]) == 1) for summary in summaries
    )
    print_header("Verdict", "One group", "Tables")
    for (verdict, has_one_group), table_count in outcomes.most_common():
        print_row(verdict, has_one_group, table_count)
