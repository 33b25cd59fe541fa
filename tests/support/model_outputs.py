"""Compute every output of a model as plain JSON values, through the public API alone."""

import dataclasses
import math
import warnings

import numpy as np
import polars as pl
import soundfile
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

import nervura
from support import model_inputs as inputs

ROW_METHODS = (
    *("predict", "predict_proba", "decision_function", "score_samples", "transform"),
    *("nearest", "distances", "quantization_error", "topographic_error", "impute", "expected"),
    *("feature_shares", "paths", "explain", "layer_outputs", "predict_component"),
)
PARAMETERLESS_METHODS = "u_matrix", "edge_lengths", "get_feature_names_out", "truth_table"
ATTRIBUTES = (
    *("n_features_in_", "feature_names_in_", "classes_", "n_iter_", "stop_reason_", "labels_"),
    *("prototypes_", "prototype_labels_", "hits_", "edges_", "unit_classes_", "leaf_paths_"),
    *("coef_", "intercept_", "coefs_", "intercepts_", "components_", "feature_importances_"),
)


def convert_to_json(value):
    """Convert `value` to nested lists of JSON scalars. Non-finite floats become strings."""
    match value:
        case np.ndarray() | np.generic():
            return convert_to_json(value.tolist())
        case float():
            return float(f"{value:.8g}") if math.isfinite(value) else str(value)
        case None | int() | str():
            return value
        case pl.Series():
            return convert_to_json(value.to_list())
        case pl.DataFrame():
            return convert_to_json([value.columns, value.rows()])
        case dict():
            return convert_to_json(list(value.values()))
        case _ if sparse.issparse(value):
            return convert_to_json(value.toarray())
        case _ if dataclasses.is_dataclass(value):
            return convert_to_json(dataclasses.astuple(value))
        case list() | tuple():
            return [convert_to_json(item) for item in value]
    return str(value)


def _call_catching_error(method, *arguments):
    """Return the result of `method`. A rejection of the arguments is recorded too."""
    try:
        return method(*arguments)
    except nervura.NervuraError:
        return "NervuraError"


def _compute_estimator_outputs(model):
    queries = {"rows": inputs.QUERY_ROWS, "rows with NaN": inputs.QUERY_ROWS_WITH_NAN}
    labels = inputs.QUERY_LABELS
    if isinstance(model, nervura.ART1 | nervura.ThresholdNetwork):
        queries = {"rows": inputs.QUERY_ROWS > 1}
    elif isinstance(model, Pipeline):  # PCA rejects NaN.
        del queries["rows with NaN"]
    elif hasattr(model, "feature_names_in_"):
        columns, labels = list(model.feature_names_in_), inputs.STRING_LABELS[: len(labels)]
        queries = {name: pl.DataFrame(rows, columns) for name, rows in queries.items()}
    outputs = {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}
    for name in PARAMETERLESS_METHODS:
        if hasattr(model, name):
            outputs[f"{name}()"] = _call_catching_error(getattr(model, name))
    for name in ROW_METHODS:
        if hasattr(model, name):
            for query, rows in queries.items():
                outputs[f"{name}({query})"] = _call_catching_error(getattr(model, name), rows)
    if hasattr(model, "score"):
        outputs["score(rows)"] = model.score(queries["rows"], labels)
    if isinstance(model, nervura.HebbianPCA):
        outputs["inverse_transform"] = model.inverse_transform(model.transform(queries["rows"]))
    if hasattr(model, "history_"):
        outputs["history_"] = [len(model.history_), model.history_[-1:]]
    return outputs


def _compute_table_outputs(model, directory):
    path = directory / "query.csv"
    inputs.QUERY_TABLE.write_csv(path)
    return {
        f"apply_table({source_name}).{column.name}": column
        for source_name, source in {"frame": inputs.QUERY_TABLE, "file": path}.items()
        for column in nervura.apply_table(model, source).rows
    }


def _compute_speech_outputs(model, directory):
    outputs, path = {}, directory / "query.wav"
    for phones in inputs.PHONE_SEQUENCES:
        soundfile.write(path, inputs.synthesize_phones(phones), 8000)
        result = model.transcribe(path)
        if isinstance(model, nervura.Typewriter):
            recognized_phones, words, _, trajectory = model.recognize(path)
            assert result == " ".join(words)
            result = recognized_phones, words, trajectory[::8], model.som.predict(trajectory)
        outputs[" ".join(phones)] = result
    return outputs


def _compute_raw_outputs(model, directory):
    match model:
        case nervura.Grammar():
            names = "accepts", "log_probability", "count_parses", "distance"
            outputs = {name: list(map(getattr(model, name), ["aab", "b", "ba"])) for name in names}
            return outputs | {"to_text": model.to_text()}
        case nervura.GrammarClassifier():
            names = "predict", "distances", "log_likelihoods"
            return {name: getattr(model, name)(["aa", "aaa", "aba"]) for name in names}
        case nervura.TextEncoder() | nervura.TableEncoder():
            is_text = isinstance(model, nervura.TextEncoder)
            return {
                "transform": model.transform(inputs.QUERY_TEXTS if is_text else inputs.QUERY_TABLE),
                "get_feature_names_out": model.get_feature_names_out(),
            }
        case nervura.Hopfield():
            cues = [[1, 1, 1, 0, 0, 1], [0, 1, 0, 0, 1, 1], [1, np.nan, np.nan, 0, 0, np.nan]]
            return {"recall": model.recall(cues), "energy": model.energy(cues[:2])}
        case _ if hasattr(model, "transcribe"):
            return _compute_speech_outputs(model, directory)
        case _ if hasattr(model, "predict") or hasattr(model, "fit"):
            return _compute_estimator_outputs(model)
    return _compute_table_outputs(model, directory)


def compute_outputs(model, directory):
    """Return each inference result of `model` by name. Query files go in `directory`."""
    with warnings.catch_warnings(action="ignore", category=nervura.NervuraWarning):
        outputs = _compute_raw_outputs(model, directory)
    return {name: convert_to_json(value) for name, value in outputs.items()}


def _resume_training(model, directory):
    training_data = inputs.get_training_data(model)
    if hasattr(model, "fingerprint_"):  # A checkpoint.
        nervura.save(model, path := directory / "checkpoint.nervura")
        return nervura.fit_with_checkpoints(clone(model), *training_data, path=path)
    list(model.fit_steps(*training_data, resume=True))
    return model


def compute_fixture_outputs(path, directory):
    """Load the model at `path` and return its outputs, also after it has trained further."""
    model, outputs = nervura.load(path), {}
    with warnings.catch_warnings(action="ignore", category=nervura.NervuraWarning):
        if getattr(model, "stop_reason_", None) == "interrupted":
            outputs["n_iter_"] = model.n_iter_
            prefix, model = "resumed", _resume_training(model, directory)
        else:
            outputs = compute_outputs(model, directory)
            if not hasattr(model, "partial_fit"):
                return outputs
            prefix = "after partial_fit"
            model.partial_fit(*(array[::-1] for array in inputs.get_training_data(model)))
    trained_outputs = compute_outputs(model, directory)
    return outputs | {f"{prefix}: {name}": value for name, value in trained_outputs.items()}
