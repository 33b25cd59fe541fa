"""The quality of anomaly scores on labelled tables, beside scikit-learn's detectors.

It reads the Parquet files in `$NERVURA_DATA/suites/outliers`, whose `target` is 1 for an anomaly.
"""

import os
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from benchmarks.harness.output import print_header, print_row
from nervura import map_table


def score_with_nervura(features):
    with warnings.catch_warnings(action="ignore"):
        # The anomaly scores do not depend on the groups, so skip the search for their count.
        return map_table(features, groups=1).rows["anomaly_score"].to_numpy()


def score_with_isolation_forest(features):
    X = scale(features.to_numpy())
    return -IsolationForest(random_state=0).fit(X).score_samples(X)


def score_with_fifth_neighbor(features):
    return NearestNeighbors(n_neighbors=5).fit(scale(features.to_numpy())).kneighbors()[0][:, -1]


METHODS = {
    "nervura": score_with_nervura,
    "IsolationForest": score_with_isolation_forest,
    "5-NN": score_with_fifth_neighbor,
}


def measure_methods(path):
    """Return each method's ROC AUC and average precision on the table at `path`."""
    features = pl.read_parquet(path)
    is_anomaly = features.drop_in_place("target")
    return [
        [roc_auc_score(is_anomaly, scores), average_precision_score(is_anomaly, scores)]
        for scores in (score_rows(features) for score_rows in METHODS.values())
    ]


def format_results(results):
    return [f"{auc:.3f}, {precision:.3f}" for auc, precision in results]


def run_suite():
    paths = sorted(Path(os.environ.get("NERVURA_DATA", ""), "suites/outliers").glob("*.parquet"))
    if not paths:
        print("\nSkipped the outlier suite: $NERVURA_DATA/suites/outliers has no Parquet files.")
        return
    print_header("ROC AUC, average precision", *METHODS)
    results = []
    for path in paths:
        results.append(measure_methods(path))
        print_row(path.stem, *format_results(results[-1]))
    is_held_out = np.arange(len(paths)) % 3 == 2  # No constant was chosen on every third table.
    for name, mask in {"Development": ~is_held_out, "Held out": is_held_out, "All": ...}.items():
        selected = np.array(results)[mask]
        print_row(f"{name} ({len(selected)})", *format_results(selected.mean(axis=0)))
