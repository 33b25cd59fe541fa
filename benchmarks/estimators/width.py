"""Every estimator on inputs of unusual shape and layout, beside scikit-learn or NumPy."""

import warnings

import numpy as np

from benchmarks.estimators.cases import CASE_GENERATORS
from benchmarks.harness.output import print_by_ratio
from benchmarks.harness.timing import time_call
from benchmarks.harness.workloads import make_cells

INPUTS = {
    "301 x 5 float64": lambda: make_cells(301, 5, 7).astype(float),
    "30,011 x 2 float64": lambda: make_cells(30_011, 2, 8).astype(float),
    "20,003 x 37 float32, Fortran order": lambda: np.asfortranarray(make_cells(20_003, 37, 9)),
    "2,003 x 2,000 float32": lambda: make_cells(2003, 2000, 10),
}


def run_suite():
    warnings.simplefilter("ignore")
    timings = []
    for input_name, make_input in INPUTS.items():
        X = make_input()
        y = np.argsort(np.argsort(X[:, 0] * X[:, 1])) * 3 // len(X)
        for make_cases in CASE_GENERATORS:
            for name, call, peer_name, peer_call in make_cases(X, y):
                timings.append(
                    (name, input_name, peer_name, time_call(*peer_call), time_call(*call))
                )
    print_by_ratio(timings)
