"""Periodic checkpoints, from which an interrupted fit resumes."""

import hashlib
import time
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from nervura.data.remote import get_remote_source_class
from nervura.errors import NervuraError
from nervura.serialization.encoding import is_fitted_attribute
from nervura.serialization.model_file import load, save

_RUNTIME_PARAMETERS = ("n_jobs", "verbose")
"""Parameters that do not affect the result, and so may change when a fit resumes."""
_MAX_HASHED_ROWS = 1000


def fit_with_checkpoints(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    path: str | Path,
    seconds: float = 60,
) -> Any:
    """Fit a model, saving a checkpoint at regular intervals.

    If `path` contains an interrupted fit with the same parameters and training data, training
    resumes from it and gives the same result as an uninterrupted fit. When training ends, `path`
    contains the fitted model.

    Parameters
    ----------
    model : estimator
        A nervura estimator that has `fit_steps`. It is fitted in place.
    X : array-like of shape (n_samples, n_features)
        The training data, in any form that `model.fit` accepts.
    y : array-like of shape (n_samples,), default=None
        The targets, for a supervised model.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row. None weights all rows equally.
    path : str or Path
        The checkpoint file.
    seconds : float, default=60
        The minimum interval between checkpoints.

    Returns
    -------
    estimator
        The fitted `model`.

    Raises
    ------
    NervuraError
        If `path` contains a finished model, or a fit with another type, other parameters or
        other training data. The data is compared by its row count and a hash of up to 1,000
        evenly spaced rows; data on a cluster or a device is compared by its column count only.
    """
    fingerprint = [_hash_array(array) for array in (X, y, sample_weight)]
    resume = Path(path).exists()
    if resume:
        _restore_checkpoint(model, path, fingerprint)
    last_save_time = time.monotonic()
    for _ in model.fit_steps(X, y, sample_weight, resume=resume):
        if time.monotonic() - last_save_time >= seconds:
            model.fingerprint_ = fingerprint
            save(model, path)
            last_save_time = time.monotonic()
    vars(model).pop("fingerprint_", None)
    save(model, path)
    return model


def _restore_checkpoint(model: Any, path: str | Path, fingerprint: list[str]) -> None:
    """Copy the fitted attributes at `path` to `model`, if they belong to the same fit."""
    checkpoint = load(path)
    if type(checkpoint) is not type(model):
        raise NervuraError(
            f'"{path}" contains a {type(checkpoint).__name__}, not a {type(model).__name__}. '
            "Choose another path."
        )
    if changed_names := _find_changed_parameters(checkpoint, model):
        raise NervuraError(
            f'"{path}" contains a fit with other parameters: {", ".join(changed_names)}. '
            "Choose another path."
        )
    if getattr(checkpoint, "stop_reason_", None) != "interrupted":
        raise NervuraError(f'"{path}" contains a finished model. Load it, or choose another path.')
    if getattr(checkpoint, "fingerprint_", None) != fingerprint:
        raise NervuraError(f'"{path}" contains a fit on other training data. Choose another path.')
    vars(model).update(
        {name: value for name, value in vars(checkpoint).items() if is_fitted_attribute(name)}
    )


def _find_changed_parameters(checkpoint: Any, model: Any) -> list[str]:
    saved_parameters = checkpoint.get_params(deep=False)
    return [
        name
        for name, value in model.get_params(deep=False).items()
        if name not in _RUNTIME_PARAMETERS
        and joblib.hash(value) != joblib.hash(saved_parameters[name])
    ]


def _hash_array(array: Any) -> str:
    """Return the row count and a hash of sampled rows, or the trailing shape of a remote array.

    Checkpoint files store the result, so a change to it requires a migration.
    """
    if array is None or get_remote_source_class(array):
        return str(getattr(array, "shape", ())[1:])
    rows = array if hasattr(array, "shape") else np.asarray(array)
    if sparse.issparse(array):
        rows = array.tocsr()
    sample: Any = rows[:: 1 + rows.shape[0] // _MAX_HASHED_ROWS]
    values = sample.tocoo().data if sparse.issparse(sample) else np.asarray(sample)
    if values.dtype == object:  # The bytes of an object array are pointers.
        values = values.astype(str)
    return f"{rows.shape[0]} {hashlib.sha256(values.tobytes()).hexdigest()}"
