"""The declaration of which features encode which column of a table."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nervura.errors import NervuraError
from nervura.training.constraints import InstanceOf, Integer, Options, Real, check_parameter

_CONSTRAINTS = {
    "type": Options("number", "category", "vector"),
    "width": Integer(1),
    "weight": Real(0),
    "log_scale": Real(0),
}


class Column(NamedTuple):
    """One item of the parameter `columns` of `SOMOutlierDetector`, which documents the fields."""

    span: slice
    type: str = "number"
    weight: float = 1.0
    log_scale: float = 0.0


def parse_columns(items: Sequence[Mapping[str, Any]] | None, feature_count: int) -> list[Column]:
    """Validate the parameter `columns`. None declares each feature as a number."""
    columns, start = [], 0
    for index, item in enumerate([{}] * feature_count if items is None else items):
        check_parameter(f"columns[{index}]", item, InstanceOf(dict))
        for key, value in item.items():
            check_parameter(f"A key of columns[{index}]", key, Options(*_CONSTRAINTS))
            check_parameter(f"columns[{index}][{key!r}]", value, _CONSTRAINTS[key])
        fields = dict(item)
        stop = start + fields.pop("width", 1)
        columns.append(Column(slice(start, stop), **fields))
        if columns[-1].type == "number" and stop > start + 1:
            raise NervuraError(f"columns[{index}] is a number, so its width must be 1.")
        start = stop
    if start != feature_count:
        raise NervuraError(
            f"The widths in columns sum to {start}, but X has {feature_count} features."
        )
    return columns
