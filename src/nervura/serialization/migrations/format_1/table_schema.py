"""The schema that is equivalent to the roles and column encoders of a format 1 `TableEncoder`."""

from typing import Any

import numpy as np

from nervura.serialization.migrations.format_1.type_migration import ObjectRecord

_TYPES = {"code": "identifier", "free text": "text", "constant": "category", "empty": "number"}
_RANGE_DEVIATIONS = 4  # Format 1 has no range, so it is estimated from the mean and deviation.


def add_table_schema(record: ObjectRecord, arrays: dict[str, np.ndarray]) -> ObjectRecord:
    """Add `schema_`, and drop the attributes that it replaces and the levels of non-features."""
    attributes = dict(record["attributes"])
    if not attributes:
        return record
    for shown in attributes.pop("shown_"):
        del arrays[shown["object"]["parameters"]["frequencies"]["array"]]
    encoders = [column["object"]["parameters"] for column in attributes["columns_"]]
    features = {encoder["name"]: encoder for encoder in encoders}
    has_selection = bool(record["parameters"]["use"])
    columns = [
        _make_object(
            "features.column_schema",
            name=name,
            type=_TYPES.get(role, role),
            **_describe_feature(features[name])
            if name in features
            else _describe_non_feature(role, has_selection),
        )
        for name, role in attributes.pop("roles_")["dict"]
    ]
    date_column = attributes.pop("date_column_")
    attributes["schema_"] = _make_object(
        "features.table_schema",
        columns={"tuple": columns},
        name_column=attributes.pop("name_column_"),
        date_columns={"tuple": [] if date_column is None else [date_column]},
        date_format=attributes.pop("date_format_"),
    )
    return record | {"attributes": attributes}


def _describe_feature(encoder: dict[str, Any]) -> dict[str, Any]:
    if "mean" not in encoder:
        return {"levels": {"tuple": encoder.get("keys", [])}}
    width, radius = encoder["linear_width"], _RANGE_DEVIATIONS * encoder["standard_deviation"]
    bounds = np.array([encoder["mean"] - radius, encoder["mean"] + radius])
    return {
        "scale": "log" if width else "linear",
        "linear_width": width,
        "range": {"tuple": (np.sinh(bounds.clip(-300, 300)) * width if width else bounds).tolist()},
    }


def _describe_non_feature(role: str, has_selection: bool) -> dict[str, Any]:
    reasons = {"code": "identifier", "free text": "text", "number": "sparse"}
    is_unselected = has_selection and role in ("number", "category")
    return {
        "role": "describe" if role == "category" else "unused",
        "reason": "not-selected" if is_unselected else reasons.get(role, role),
    }


def _make_object(tag: str, /, **parameters: Any) -> dict[str, ObjectRecord]:
    return {"object": {"type": tag, "parameters": parameters, "attributes": {}}}
