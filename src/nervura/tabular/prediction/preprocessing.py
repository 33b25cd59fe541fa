"""The part of a predictor's features that does not depend on the target, and so on the fold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nervura.checks import require_instance
from nervura.features.column_names import find_columns
from nervura.features.columns import CategoryColumn
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.extra_columns import DateColumn, ExtraColumn, LevelColumn


@dataclass(frozen=True)
class FeaturePipeline:
    """Encodes rows as the features of `encoder`, followed by those of `extra_columns`."""

    encoder: TableEncoder
    extra_columns: list[ExtraColumn]

    @cached_property
    def extra_spans(self) -> list[slice]:
        """The slice of the features that each of `extra_columns` produces."""
        counts = [column.feature_count for column in self.extra_columns]
        stops = self.encoder.spans[-1].stop + np.cumsum(counts, dtype=int)
        return [slice(stop - count, stop) for count, stop in zip(counts, stops, strict=True)]

    @cached_property
    def column_features(self) -> dict[str, Ints]:
        """The indices of the features of each of the table's columns that is used."""
        columns = [*self.encoder.columns_, *self.extra_columns]
        features: dict[str, list[int]] = {column.name: [] for column in columns}
        for column, span in zip(columns, self.encoder.spans + self.extra_spans, strict=True):
            features[column.name] += range(span.start, span.stop)
        return {name: np.array(indices) for name, indices in features.items()}

    @property
    def feature_count(self) -> int:
        """The number of features."""
        return int((self.extra_spans or self.encoder.spans)[-1].stop)

    @property
    def level_features(self) -> dict[int, LevelColumn]:
        """The columns whose feature is the index of a level, by the index of that feature."""
        pairs = zip(self.extra_columns, self.extra_spans, strict=True)
        return {int(span.start): c for c, span in pairs if isinstance(c, LevelColumn)}

    @cached_property
    def redundant_features(self) -> list[int]:
        """The indices of the second feature of each category of two levels."""
        pairs = zip(self.encoder.columns_, self.encoder.spans, strict=True)
        return [
            s.start + 1 for c, s in pairs if isinstance(c, CategoryColumn) and len(c.labels) == 2
        ]

    def transform(self, frame: pl.DataFrame) -> Floats:
        """Return the features of `frame`, with NaN for missing values."""
        features = self.encoder.transform(frame)
        names = find_columns([column.name for column in self.extra_columns], frame.columns)
        extras = [c.encode(frame[name]) for c, name in zip(self.extra_columns, names, strict=True)]
        return np.hstack([features, *extras]) if extras else features

    def check_state(self) -> None:
        """Raise NervuraError if a loaded field has the wrong type."""
        require_instance("encoder", self.encoder, TableEncoder)
        for column in self.extra_columns:
            require_instance("An item of extra_columns", column, DateColumn, LevelColumn)
