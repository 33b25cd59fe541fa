"""Synthetic data sets, and loaders of public ones."""

import numpy as np
import polars as pl

from nervura import read_table


def make_blobs(n_rows=300, n_features=5, n_groups=3, seed=0):
    """Return rows from well-separated Gaussian clusters, and their cluster labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_groups
    centres = rng.normal(scale=6, size=(n_groups, n_features))
    return centres[labels] + rng.normal(size=(n_rows, n_features)), labels


def add_missing_values(X, fraction=0.15, seed=0):
    """Return a copy of X with about `fraction` of the values after column 0 set to NaN."""
    is_missing = np.random.default_rng(seed).random(X.shape) < fraction
    is_missing[:, 0] = False
    return np.where(is_missing, np.nan, X)


def make_shops(n_rows=90, seed=0):
    """Return a mixed-type table with three clusters. Row 7 is an outlier in `staff`."""
    rng = np.random.default_rng(seed)
    clusters = np.arange(n_rows) % 3
    staff = rng.normal(np.array([10, 30, 20])[clusters], 1.5).round()
    staff[7] = 75
    rent = rng.normal(np.array([1200, 1500, 4200])[clusters], 90).round(2)
    rent[[4, 11]] = np.nan
    dates = np.datetime64("2021-01-01") + rng.permutation(n_rows) * np.timedelta64(3, "D")
    return pl.DataFrame(
        {
            "shop": [f"São Loja {i}" for i in range(n_rows)],
            "opened": dates.astype(str),
            "staff": staff.astype(int),
            "rent": pl.Series(rent, nan_to_null=True),
            "margin": rng.normal(np.array([5, 9, 14])[clusters], 0.6).round(1),
            "visits": rng.normal(np.array([9000, 3000, 6000])[clusters], 300).astype(int),
            "region": np.array(["North", "South", "East"])[clusters],
        }
    )


def make_noise(row_count=200, column_count=5, seed=0):
    """Return independent standard normal columns x0, x1 and so on."""
    X = np.random.default_rng(seed).normal(size=(row_count, column_count))
    return pl.DataFrame(X, [f"x{i}" for i in range(column_count)])


def load_letters(public_data):
    """Return the standard train/test split of UCI Letter Recognition, standardized on train."""
    table = np.loadtxt(public_data / "tables/letter-recognition.data", str, delimiter=",")
    X, y = table[:, 1:].astype(float), table[:, 0]
    X = (X - X[:16_000].mean(axis=0)) / X[:16_000].std(axis=0)
    return (X[:16_000], y[:16_000]), (X[16_000:], y[16_000:])


def load_phonemes(public_data, name):
    """Return the features and labels of a phoneme file from LVQ_PAK."""
    frame = read_table(public_data / "kohonen_pak" / name)
    return frame.drop("label").to_numpy(), frame["label"].to_numpy()


def load_labelled_csv(path):
    """Return the features and labels of a headerless CSV file whose last column is the label."""
    table = np.loadtxt(path, str, delimiter=",")
    return table[:, :-1].astype(float), table[:, -1]
