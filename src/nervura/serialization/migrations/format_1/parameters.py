"""Normalization of estimator parameters that format 1 accepted but the constraints reject."""

from typing import Any

_BOOLEANS = {"complement", "early_stopping", "keep_path", "scale", "shuffle", "toroid", "verbose"}
_MLP_DEFAULTS = {"patience": 15, "validation_fraction": 0.15}
_DEFAULTS_FOR_NONE: dict[str, dict[str, float]] = {
    "Hopfield": {"max_sweeps": 100, "sharpness": 1.0, "temperature": 0.0},
    "LVQ": {"radius": 0.0},
    "MLPClassifier": _MLP_DEFAULTS,
    "MLPRegressor": _MLP_DEFAULTS,
}
"""Numeric parameters that could be None in a fitted model, because `fit` did not use them."""


def normalize_parameters(class_name: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """Return a trainable estimator's `parameters` with their declared types.

    Format 1 accepted any value for a boolean, and a boolean for any number. The parameters of
    other classes are returned unchanged.
    """
    if not {"n_jobs", "random_state"} <= parameters.keys():
        return parameters
    normalized = dict(parameters)
    for name, value in parameters.items():
        if name in _BOOLEANS or (class_name, name) == ("LBG", "utility"):
            normalized[name] = bool(value)
        elif name == "n_jobs":  # It was validated only by the methods that start threads.
            normalized[name] = int(value) if value else None
        elif isinstance(value, bool):
            normalized[name] = int(value)
        elif value is None:
            normalized[name] = _DEFAULTS_FOR_NONE.get(class_name, {}).get(name)
    return normalized


def normalize_counts(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return `attributes` with integers in the counts that were copied from boolean parameters."""
    counts = attributes.keys() & {"batch_size_", "n_iter_", "n_planned_"}
    return attributes | {name: int(attributes[name]) for name in counts}
