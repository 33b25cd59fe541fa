"""Convert a model to JSON and arrays, and back.

Scalars and lists are stored as themselves. Every other value is a JSON object with a single key
that names its kind: "float" (not finite), "tuple", "dict", "array", "objects", "strings",
"random_state" or "object".
"""

import dataclasses
import math
from typing import Any

import numpy as np

from nervura.checks import require_array, require_instance
from nervura.data.remote import get_remote_source_class
from nervura.errors import NervuraError
from nervura.serialization.document import ModelDocument
from nervura.serialization.registry import get_registered_type, get_type_tag
from nervura.serialization.sklearn_state import validate_sklearn_state

_OUTPUT_CONTAINERS = ("default", "pandas", "polars")


def encode_model(model: Any) -> ModelDocument:
    """Return the document that describes `model` in the current format."""
    arrays: dict[str, np.ndarray] = {}
    return ModelDocument(_encode_value(model, arrays), arrays)


def decode_model(document: ModelDocument) -> Any:
    """Build and validate the model that a document of the current format describes."""
    return _decode_value(document.model, dict(document.arrays))


def is_fitted_attribute(name: str) -> bool:
    """Return whether `name` is that of a fitted attribute, by scikit-learn's convention."""
    return name.endswith("_") and not name.startswith("_")


def _encode_value(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return `value` as JSON, adding its numeric arrays to `arrays`."""

    def encode_items(items: Any) -> list[Any]:
        return [_encode_value(item, arrays) for item in items]

    match value:
        case np.generic():
            return _encode_value(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return encode_items(value)
        case tuple():
            return {"tuple": encode_items(value)}
        case dict():
            return {"dict": [encode_items(item) for item in value.items()]}
        case np.ndarray() if value.dtype.kind in "OU":
            kind = "objects" if value.dtype.kind == "O" else "strings"
            return {kind: encode_items(value.tolist())}
        case np.ndarray():
            name = str(len(arrays))
            arrays[name] = np.array(value, order="C")  # safetensors ignores strides.
            return {"array": name}
        case np.random.RandomState():
            return {"random_state": encode_items(value.get_state())}
        case _ if hasattr(value, "__array__"):
            return _encode_value(np.asarray(value), arrays)
    return {"object": _encode_object(value, arrays)}


def _encode_object(instance: Any, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    tag = get_type_tag(type(instance))  # type: ignore[arg-type]
    if hasattr(instance, "get_params"):
        parameters = instance.get_params(deep=False)
    else:
        fields = dataclasses.fields(instance)
        parameters = {field.name: getattr(instance, field.name) for field in fields}
    record = {
        "type": tag,
        "parameters": {name: _encode_value(value, arrays) for name, value in parameters.items()},
        "attributes": {
            name: _encode_value(value, arrays)
            for name, value in vars(instance).items()
            # Per-row results on a cluster or a device, such as labels_, are not downloaded.
            if is_fitted_attribute(name) and not get_remote_source_class(value)
        },
    }
    # scikit-learn has no public getter for the argument of set_output.
    if container := getattr(instance, "_sklearn_output_config", {}).get("transform"):
        record["transform_output"] = container
    return record


def _decode_value(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Build the value that the JSON `value` describes, removing its arrays from `arrays`."""
    if isinstance(value, list):
        return [_decode_value(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "object":
        return _decode_object(content, arrays)
    content = _decode_value(content, arrays)
    match kind:
        case "float":
            return float(content)
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(content)
        case "array":
            return arrays.pop(content)  # A second reference fails, so no two values share memory.
        case "objects":
            return np.array(content, dtype=object)
        case "strings":
            return np.array(content, dtype=str)
        case "random_state":
            return _decode_random_state(content)
    raise NervuraError(f"{kind!r} is not a kind of value that a model file stores.")


def _decode_random_state(state: list[Any]) -> np.random.RandomState:
    key, position = state[1:3]
    if not 0 <= position <= len(key):  # NumPy would read out of bounds.
        raise NervuraError(f"A random state has position {position}; expected 0 to {len(key)}.")
    random_state = np.random.RandomState()
    random_state.set_state(tuple(state))
    return random_state


def _decode_object(record: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    cls = get_registered_type(record["type"])
    parameters, attributes = (
        {name: _decode_value(value, arrays) for name, value in record[section].items()}
        for section in ("parameters", "attributes")
    )
    if "memory" in parameters:
        parameters["memory"] = None  # A Pipeline would unpickle the files in its cache directory.
    for name in attributes:
        if not is_fitted_attribute(name):
            raise NervuraError(f"{name!r} is not a fitted attribute of {cls.__name__}.")
    instance = cls(**parameters)
    vars(instance).update(attributes)
    _validate_state(instance, is_unfitted=hasattr(instance, "fit") and not attributes)
    if container := record.get("transform_output"):
        if container not in _OUTPUT_CONTAINERS:
            raise NervuraError(
                f"transform_output is {container!r}; expected one of {_OUTPUT_CONTAINERS}."
            )
        instance.set_output(transform=container)
    return instance


def _validate_state(instance: Any, *, is_unfitted: bool) -> None:
    if "feature_names_in_" in vars(instance):
        require_array("feature_names_in_", instance.feature_names_in_, (None,), "OU")
        for index, name in enumerate(instance.feature_names_in_):
            require_instance(f"feature_names_in_[{index}]", name, str)
    if type(instance).__module__.startswith("sklearn."):
        validate_sklearn_state(instance)
    elif hasattr(instance, "check_state") and not is_unfitted:
        instance.check_state()
