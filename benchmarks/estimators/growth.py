"""Growth of time and memory for ten times the rows, for each estimator, measure and plot."""

import functools
import tracemalloc
import warnings

import numpy as np

import nervura
from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.timing import time_runs
from benchmarks.harness.workloads import make_cells
from benchmarks.plots import render_plot
from nervura.maps import measures

FIXED_PARAMETERS = {
    "shape": (9, 11),
    "n_epochs": 2,
    "prototypes_per_class": 5,
    "vigilance": 0.3,
    "random_state": 0,
}


def _make_operations(X, y):
    for name in nervura.__all__:
        if (
            hasattr(model_class := getattr(nervura, name), "fit_steps")
            and model_class is not nervura.Hopfield
        ):
            model = model_class(
                **{
                    key: value
                    for key, value in FIXED_PARAMETERS.items()
                    if key in model_class().get_params()
                }
            )
            rows = X > 0 if model_class is nervura.ART1 else X
            yield f"{name}.fit", functools.partial(model.fit, rows, y)
            for method in "predict", "transform":
                if hasattr(model, method):
                    yield f"{name}.{method}", functools.partial(getattr(model, method), rows)
    som, X_2d = nervura.SOM((9, 11)).fit(X), X[:, :2]
    gas = nervura.NeuralGas(n_steps=5000).fit(X_2d)
    for name in "distortion", "kaski_lagus_error", "explained_variance":
        yield name, functools.partial(getattr(measures, name), som, X)
    yield "purity", functools.partial(measures.purity, som, X, y)
    for name, *arguments in (
        ("hits", som, X),
        ("labels", som, X, y),
        ("class_pies", som, X, y),
        ("lattice_in_space", som, X),
        ("prototypes", gas, X_2d),
        ("graph", gas, X_2d),
        ("decision_regions", nervura.Perceptron(n_epochs=1).fit(X_2d, y), X_2d, y),
    ):
        yield (
            f"plots.{name}",
            functools.partial(render_plot, getattr(nervura.plots, name), *arguments),
        )


def _measure_cost(operation):
    operation()
    seconds = min(time_runs(lambda _: operation(), max_seconds=0.2, max_runs=5)[0])
    tracemalloc.start()
    operation()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak_bytes


def run_suite():
    warnings.simplefilter("ignore")
    X = make_cells(300_070, 11, 3)
    y = np.digitize(X[:, 0] + X[:, 1], [-1, 1])
    small_costs, large_costs = (
        {name: _measure_cost(operation) for name, operation in _make_operations(X[:n], y[:n])}
        for n in (30_007, 300_070)
    )
    print_header(
        "Operation, 11 features", "30,007 rows", "300,070 rows", "Time grows", "Memory grows"
    )
    for name in sorted(small_costs, key=lambda name: -large_costs[name][0] / small_costs[name][0]):
        factors = (f"{factor:.1f}x" for factor in np.divide(large_costs[name], small_costs[name]))
        print_row(
            name,
            format_duration(small_costs[name][0]),
            format_duration(large_costs[name][0]),
            *factors,
        )
