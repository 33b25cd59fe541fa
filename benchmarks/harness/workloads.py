"""The data that the benchmarks run on, all float32."""

import gzip
import os
from pathlib import Path

import numpy as np

DATA_DIRECTORY = Path(os.environ.get("NERVURA_DATA", "."))
LETTERS_PATH = DATA_DIRECTORY / "tables" / "letter-recognition.data"
FASHION_PATH = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def load_letters():
    """UCI letter recognition, 20,000 x 16, z-scored."""
    X = np.loadtxt(LETTERS_PATH, delimiter=",", usecols=range(1, 17))
    return ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)


def make_cells(n_rows=500_000, n_features=32, seed=0):
    """Generate 24 clusters of unequal size, each a rank-4 Gaussian plus isotropic noise."""
    rng = np.random.default_rng(seed)
    groups = rng.choice(24, n_rows, p=rng.dirichlet(np.ones(24)))
    X = rng.normal(scale=0.3, size=(n_rows, n_features))
    for group in range(24):
        row_indices = np.flatnonzero(groups == group)
        center = rng.normal(scale=1.5, size=n_features)
        basis = rng.normal(scale=0.4, size=(4, n_features))
        X[row_indices] += center + rng.normal(size=(len(row_indices), 4)) @ basis
    return X.astype(np.float32)


def generate_cell_chunks(chunk_count):
    """Yield chunks of 1,000,000 rows that have the same clusters and different noise."""
    X, rng = make_cells(1_000_000), np.random.default_rng(1)
    for _ in range(chunk_count):
        yield X + 0.1 * rng.standard_normal(X.shape, np.float32)


def load_fashion():
    """Fashion-MNIST's training images, 60,000 x 784, from Debian's dataset-fashion-mnist."""
    pixels = np.frombuffer(gzip.decompress(FASHION_PATH.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784).astype(np.float32) / 255


def load_labelled_letters():
    """The first 16,000 letters to train on, and the rest to test on."""
    y = np.unique(np.loadtxt(LETTERS_PATH, str, delimiter=",", usecols=0), return_inverse=True)[1]
    return _split_train_test(load_letters(), y, 16_000)


def load_labelled_fashion():
    """All 60,000 images to train on, and Fashion-MNIST's own 10,000 to test on."""

    def read_idx_file(name, offset):
        content = gzip.decompress(FASHION_PATH.with_name(f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=offset)

    X = np.vstack(
        [load_fashion(), read_idx_file("t10k-images-idx3", 16).reshape(-1, 784) / np.float32(255)]
    )
    y = np.append(
        read_idx_file("train-labels-idx1", 8), read_idx_file("t10k-labels-idx1", 8)
    ).astype(int)
    return _split_train_test(X, y, 60_000)


def _split_train_test(X, y, n_train):
    return {"X": X[:n_train], "y": y[:n_train], "X_test": X[n_train:], "y_test": y[n_train:]}


WORKLOADS = {"letters": load_letters, "cells": make_cells, "fashion": load_fashion}
