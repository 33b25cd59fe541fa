"""Detection of a column that identifies repeated entities, such as the patients of visits."""

import numpy as np
import polars as pl

from nervura.features.column_names import split_words
from nervura.features.columns import NumberColumn
from nervura.features.levels import normalize_text
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Floats, Ints

_LABEL_TYPES = ("category", "identifier", "name")
_ID_WORDS = {"id", "uuid", "guid", "ssn", "cpf", "cnpj"}
_ENTITY_WORDS = {
    *("patient", "subject", "participant", "respondent", "person", "user", "customer", "client"),
    *("student", "employee", "speaker", "household", "paciente", "cliente", "aluno", "usuario"),
}
_SUFFIX_WORDS = {"no", "nr", "num", "number", "code", "key", "name", "nome", "codigo", "numero"}
_MIN_ENTITIES = 10
_MAX_ENTITY_FRACTION = 0.2  # Of the rows. A larger entity would not fit in one of five folds.
_MIN_REPEATED_FRACTION = 0.1
_MIN_CORRELATION = 0.7
_MAX_SAMPLE_ROWS = 200_000  # Consecutive rows, because a random sample would thin out the repeats.
_MAX_COMPARED_COLUMNS = 30


def number_groups(column: pl.Series) -> Ints:
    """Return each row's group index. A row with a missing value is a group of its own."""
    keys = column if column.dtype.is_integer() else normalize_text(column)
    ranks = keys.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return np.unique(np.where(ranks, ranks, -np.arange(len(ranks))), return_inverse=True)[1]


def find_entity_column(encoder: TableEncoder, frame: pl.DataFrame, names: list[str]) -> str | None:
    """Return the one of `names` whose repeated values mark rows of one entity, if there is one.

    Its name says so, or rows that share a value are alike in most numeric columns. A district is
    neither, and stays a feature. Of several columns, the one with the most alike rows is chosen.
    """
    frame = frame.head(_MAX_SAMPLE_ROWS)
    numbers = [column for column in encoder.columns_ if isinstance(column, NumberColumn)]
    numbers = numbers[:_MAX_COMPARED_COLUMNS]
    correlations = {}
    for name in names:
        has_entity_name, column = _is_entity_name(name), frame[name]
        is_label = name in encoder.schema_ and encoder.schema_[name].type in _LABEL_TYPES
        if not (is_label or (has_entity_name and _is_scalar(column))):
            continue
        if column.n_unique() < _MIN_ENTITIES or not _has_repeats(groups := number_groups(column)):
            continue
        features = [c.encode(frame[c.name])[:, 0] for c in numbers if c.name != name]
        correlation = np.median([_correlate_within(groups, values) for values in features] or 0)
        if has_entity_name or (len(features) > 1 and correlation > _MIN_CORRELATION):
            correlations[name] = correlation
    return max(correlations, key=correlations.__getitem__, default=None)


def _is_scalar(column: pl.Series) -> bool:
    return column.dtype == pl.String or column.dtype.is_numeric()


def _is_entity_name(name: str) -> bool:
    words = set(split_words(name))
    return bool(words & _ID_WORDS or (words & _ENTITY_WORDS and len(words - _SUFFIX_WORDS) == 1))


def _has_repeats(groups: Ints) -> bool:
    sizes = np.bincount(groups)
    return bool(
        len(sizes) >= _MIN_ENTITIES
        and sizes.max() <= _MAX_ENTITY_FRACTION * len(groups)
        and sizes[sizes > 1].sum() >= _MIN_REPEATED_FRACTION * len(groups)
    )


def _correlate_within(groups: Ints, values: Floats) -> float:
    """Return the intraclass correlation: 1 minus the variance within groups over the total."""
    groups, values = groups[~np.isnan(values)], values[~np.isnan(values)]
    sizes = np.bincount(groups)
    degrees_of_freedom = len(values) - np.count_nonzero(sizes)
    if not degrees_of_freedom or not values.var():
        return 0.0
    deviations = values - (np.bincount(groups, values) / np.maximum(sizes, 1))[groups]
    return float(1 - deviations @ deviations / degrees_of_freedom / values.var())
