"""Print the tables of docs/speed.md: `python -m benchmarks [SUITE...]`, on an idle machine."""

import pkgutil
import sys

SUITES = {
    "batch": "maps:run_batch_suite",
    "online": "maps:run_online_suite",
    "large": "maps:run_large_suite",
    "missing": "maps:run_missing_values_suite",
    "memory": "maps:run_memory_suite",
    "competitive": "competitive:run_suite",
    "perceptrons": "perceptrons.speed:run_suite",
    "accuracy": "perceptrons.accuracy:run_suite",
    "outliers": "outliers:run_suite",
    "hebbian": "hebbian:run_suite",
    "syntactic": "syntactic:run_suite",
    "features": "features:run_suite",
    "applications": "applications:run_suite",
    "speech": "speech:run_suite",
    "lab": "lab:run_suite",
    "startup": "cli:run_startup_suite",
    "commands": "cli:run_commands_suite",
    "tables": "tabular:run_tables_suite",
    "groups": "clustering:run_suite",
    "verdict": "clustering:run_verdict_suite",
    "streaming": "tabular:run_streaming_suite",
    "transactions": "transactions:run_suite",
    "prediction": "prediction:run_quality_suite",
    "training": "prediction:run_speed_suite",
    "training-large": "prediction:run_large_suite",
    "cluster": "data:run_cluster_suite",
    "growth": "estimators.growth:run_suite",
    "width": "estimators.width:run_suite",
    "plots": "plots:run_suite",
}

suite_names = sys.argv[1:] or SUITES
if unknown_names := set(suite_names) - set(SUITES):
    sys.exit(f"Unknown suite {unknown_names.pop()!r}. The suites are: {', '.join(SUITES)}.")
for suite_name in suite_names:
    pkgutil.resolve_name(f"benchmarks.{SUITES[suite_name]}")()
