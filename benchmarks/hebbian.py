"""Hopfield recall beside the hopfieldnetwork package."""

import numpy as np

import nervura
from benchmarks.harness.comparison import Comparison, QualityMetric, run_comparisons


def make_patterns_and_cues():
    rng = np.random.default_rng(0)
    patterns = rng.choice(np.int8([-1, 1]), (40, 500))
    cues = np.tile(patterns, (25, 1)) * np.where(rng.random((1000, 500)) < 0.1, -1, 1)
    return {"patterns": patterns, "cues": cues, "model": nervura.Hopfield().fit(patterns)}


def compute_bit_accuracy(data, states):
    return np.mean(states == np.tile(data["patterns"], (25, 1)))


def run_suite():
    comparison = Comparison(
        "Hopfield, 500 units, 40 patterns, 1,000 cues",
        make_patterns_and_cues,
        lambda data, seed: data["model"].recall(data["cues"]),
        "hopfieldnetwork",
        "prepare_hopfield_package",
        QualityMetric("bits recalled", compute_bit_accuracy),
    )
    run_comparisons([comparison])
