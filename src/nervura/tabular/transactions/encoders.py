"""Division of the column options between a transaction table and its table of entities."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from nervura.features.column_names import find_columns, to_list
from nervura.features.schema import ColumnSettings
from nervura.features.schema_settings import get_schema_dict
from nervura.features.table_encoder import TableEncoder
from nervura.tabular.row_identity import find_optional_column
from nervura.tabular.transactions.recipe import EntityRecipe
from nervura.tabular.transactions.summaries import SummaryColumn

CHANCE_WEIGHT = 0.3
"""The weight of a summary that varies only by chance. It still counts in an extreme entity."""
_COUNT_LINEAR_WIDTH = 4.0  # On a pure log scale, the gap between 1 and 2 orders separates groups.
_RECENCY_LINEAR_FRACTION = 1 / 12  # Of the period. Likewise for today against yesterday.


def make_source_encoder(encoder: TableEncoder, entity: str, frame: pl.DataFrame) -> TableEncoder:
    """Return an encoder with the options that concern the columns of `frame`, the input."""
    return TableEncoder(
        ignore=[
            name for pattern in to_list(encoder.ignore) for name in _match_columns(pattern, frame)
        ],
        name=entity,
        date=encoder.date,
        date_format=encoder.date_format,
        types={
            name: kind
            for pattern, kind in (encoder.types or {}).items()
            for name in _match_columns(pattern, frame)
        },
    )


def make_entity_encoder(
    encoder: TableEncoder,
    entity: str,
    input_names: list[str],
    columns: list[SummaryColumn],
    defaults: dict[str, ColumnSettings],
) -> TableEncoder:
    """Return the encoder of the summary. An input column in an option stands for its summaries."""
    summary_names = [column.name for column in columns]
    known = list(dict.fromkeys([*summary_names, *input_names]))

    def resolve(patterns: Iterable[str], *, expand: bool = True) -> list[str]:
        names = set(find_columns(patterns, known))
        return [c.name for c in columns if c.name in names or (expand and names & set(c.sources))]

    def resolve_keys(settings: Mapping[str, Any] | None, *, expand: bool = True) -> dict[str, Any]:
        pairs = (settings or {}).items()
        return {name: value for key, value in pairs for name in resolve([key], expand=expand)}

    schema = dict(get_schema_dict(encoder.schema))
    # An earlier run's schema can list the share of a level that this table lacks.
    given = {
        name: settings
        for name, settings in schema.get("columns", {}).items()
        if name in defaults or not name.endswith(tuple(f" {source}" for source in input_names))
    }
    schema["columns"] = defaults | given
    weights = resolve_keys(encoder.weights)
    return replace(
        encoder,
        use=resolve(to_list(encoder.use)) or None,
        ignore=resolve(to_list(encoder.ignore), expand=False),
        name=entity,
        date=None,
        date_format=None,
        types=resolve_keys(encoder.types, expand=False),
        scales=resolve_keys(encoder.scales),
        weights={name: w * defaults[name].get("weight", 1) for name, w in weights.items()},
        describe=resolve(to_list(encoder.describe)),
        schema=schema,
    )


def _match_columns(pattern: str, frame: pl.DataFrame) -> list[str]:
    """Return the columns of `frame` that `pattern` lists, among any of the summary's."""
    matches = (find_optional_column(part, frame) for part in (pattern, *pattern.split(",")))
    return [name for name in matches if name is not None]


def choose_default_settings(
    recipe: EntityRecipe, columns: list[SummaryColumn], chance_columns: set[str]
) -> dict[str, ColumnSettings]:
    """Make features of an entity's behavior. All shares of a category weigh as one column."""
    share_counts = Counter(column.sources for column in columns if column.kind == "share")
    settings: dict[str, ColumnSettings] = {}
    for column in columns:
        is_amount = column.sources == recipe.amount_columns
        if column.kind == "attribute":
            settings[column.name] = {"role": "describe", "reason": "summary"}
        elif column.kind == "refunds" or (column.kind == "total" and not is_amount):
            # The refunded share is mostly 0, so as a feature it would make every refund unusual.
            settings[column.name] = {"type": "number", "role": "describe", "reason": "summary"}
        else:
            weight = CHANCE_WEIGHT if column.name in chance_columns else 1
            weight = round(weight / max(1, share_counts[column.sources]) ** 0.5, 2)
            scale = _choose_scale(recipe, column.kind, is_amount)
            settings[column.name] = {"type": "number", "role": "feature", "weight": weight, **scale}
    return settings


def _choose_scale(recipe: EntityRecipe, kind: str, is_amount: bool) -> ColumnSettings:
    match kind:
        case "count":
            return {"scale": "log", "linear_width": _COUNT_LINEAR_WIDTH}
        case "recency":
            width = round(_RECENCY_LINEAR_FRACTION * max(1, recipe.period_days), 2)
            return {"scale": "log", "linear_width": width}
        case "tenure" | "share":
            return {"scale": "linear"}
        case _:
            return {"scale": "log"} if is_amount and recipe.has_refunds else {}
