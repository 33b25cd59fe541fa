"""`TableEncoder`: from a table of mixed columns to a feature matrix."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import accumulate, pairwise
from types import NoneType
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from nervura.checks import require_instance, require_memory
from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.features.column_fitting import fit_column, fit_described_column
from nervura.features.column_names import find_columns, match_column
from nervura.features.columns import CategoryColumn, ColumnEncoder, NumberColumn, TextColumn
from nervura.features.date_columns import parse_row_dates
from nervura.features.frames import get_declared_orders, is_data_frame, locate_cell, to_polars_frame
from nervura.features.schema import ColumnSchema, TableSchema
from nervura.features.schema_inference import infer_schema
from nervura.features.schema_settings import resolve_settings
from nervura.features.statistics import TableStatistics
from nervura.kernels.arrays import Floats
from nervura.kernels.threads import make_slices
from nervura.training.constraints import (
    Constraints,
    InstanceOf,
    Integer,
    Options,
    validate_parameters,
)

_ROLE_NAMES = {
    **dict.fromkeys(("number", "duration"), "number"),
    **dict.fromkeys(("flag", "ordinal", "category"), "category"),
    **dict.fromkeys(("name", "text"), "free text"),
    "date": "date",
    "identifier": "code",
}
_COLUMNS_PER_BLOCK = 8  # Eight float64 values fill a cache line of each output row.

NO_FEATURE_COLUMNS = DiagnosticCode(
    "no-feature-columns",
    "No column has numbers or categories that vary in the table's {row_count:sample|samples} "
    "({roles}). Check the delimiter, or name the columns with {@use}.",
)
UNSEEN_LEVELS = DiagnosticCode(
    "unseen-levels",
    "Column {column} has a level that was not seen in training, in {count:row|rows} "
    "(first: {location}).",
)


@dataclass(eq=False, repr=False)
class TableEncoder(TransformerMixin, BaseEstimator):
    """Select a table's feature columns, and scale them to contribute equally to distances.

    Numbers, durations and ordinals become z-scores, after a logarithmic transform if they span
    orders of magnitude. Flags and categories become one-hot features with a total variance of 1.
    Missing values become NaN. Names, identifiers, dates, and constant or empty columns are not
    features. Free text is a feature only if the table has no numbers, or on request.

    Parameters
    ----------
    use : str or sequence of str, default=None
        The only columns to encode, regardless of their inferred roles. None selects by role.
    ignore : str or sequence of str, default=None
        Columns to exclude entirely.
    name : str, default=None
        The column that identifies the rows. None detects it.
    date : str, default=None
        The column with the rows' dates. None detects it.
    date_format : str, default=None
        "day-first", "month-first" or a strftime pattern. None infers it from the column.
    categories : {"auto", "use", "show"}, default="auto"
        "use" encodes categorical columns, and "show" only records their levels. "auto" encodes
        them if they are at least a third of the usable columns.
    types : dict, default=None
        A type by column: "number", "flag", "ordinal", "category", "date", "duration",
        "identifier", "name" or "text". A list of levels, or "ordinal:S,M,L", orders an ordinal.
        A type that can be encoded, other than "text", makes the column a feature.
    scales : dict of str to {"log", "linear"}, default=None
        The scale of numeric columns.
    weights : dict of str to float, default=None
        The factor on each of these columns' features. It makes a column a feature, unless it is 0.
    describe : str or sequence of str, default=None
        Columns that are not features, but that a map's groups are profiled by.
    schema : TableSchema or dict, default=None
        Earlier decisions, such as an edited `schema_.to_dict()`. The other parameters override it.
        A category's levels and a number's range always come from the table.
    date_parts : {"combine", "use"}, default="combine"
        Whether integer columns such as year, month and day date the rows, or are numbers.
    min_level_count : int, default=1
        A category's levels with fewer rows are not stored, and are encoded as "(other)".
        Nor are words that are in fewer texts.

    Attributes
    ----------
    schema_ : TableSchema
        Each column's type, role, levels, scale and weight.
    roles_ : dict of str to str
        A summary of each column that is not ignored: "name", "code", "date", "number", "category",
        "free text", "constant" or "empty".
    columns_ : list
        The fitted encoder of each feature column, in output order. Each has a `name`.
    shown_ : list
        The fitted encoders of the described columns. A model file does not store them.
    name_column_ : str or None
        The column that identifies the rows.
    date_column_ : str or None
        The column with the rows' dates, or with their years.
    date_format_ : str or None
        The format of `date_column_`, if its values depend on one.
    n_features_in_ : int
        The number of columns in the training table.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. An array's columns are named "column_1", "column_2" and so on.

    Examples
    --------
    >>> table = pl.DataFrame({"town": ["Ely", "Rye", "Wem"], "rain": [550.0, None, 650.0]})
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.roles_, encoder.transform(table).ravel()
    ({'town': 'name', 'rain': 'number'}, array([-1., nan,  1.]))
    """

    use: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    name: str | None = None
    date: str | None = None
    date_format: str | None = None
    categories: str = "auto"
    _: KW_ONLY
    types: Mapping[str, str | Sequence[str]] | None = None
    scales: Mapping[str, str] | None = None
    weights: Mapping[str, float] | None = None
    describe: Sequence[str] | None = None
    schema: TableSchema | Mapping[str, Any] | None = None
    date_parts: str = "combine"
    min_level_count: int = 1

    _constraints: ClassVar[Constraints] = {
        "use": InstanceOf(Iterable) | None,
        "ignore": InstanceOf(Iterable) | None,
        "name": InstanceOf(str) | None,
        "date": InstanceOf(str) | None,
        "date_format": InstanceOf(str) | None,
        "categories": Options("auto", "use", "show"),
        "types": InstanceOf(dict) | None,
        "scales": InstanceOf(dict) | None,
        "weights": InstanceOf(dict) | None,
        "describe": InstanceOf(Iterable) | None,
        "schema": InstanceOf(TableSchema, dict) | None,
        "date_parts": Options("combine", "use"),
        "min_level_count": Integer(1),
    }

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        sampled_from: int | None = None,
        statistics: TableStatistics | None = None,
    ) -> Self:
        """Infer the schema, and fit the encoder of each feature column.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_columns)
            The training table.
        y : None, default=None
            Ignored.
        sampled_from : int, default=None
            If `X` is a random sample, the number of rows of the whole table.
        statistics : TableStatistics, default=None
            If `X` is a random sample, the statistics of the whole table.

        Returns
        -------
        TableEncoder
            The fitted encoder.
        """
        validate_parameters(self)
        frame = self._validate_table(X, reset=True)
        if frame.is_empty():
            raise NervuraError("The table has no rows.")
        statistics = statistics or TableStatistics.from_frame(frame, get_declared_orders(X))
        row_count, settings = statistics.row_count, resolve_settings(self, frame.columns)
        self.schema_ = infer_schema(frame, statistics, settings, sampled_from or row_count)
        features = [column for column in self.schema_.columns if column.role == "feature"]
        if not features:
            roles = [f'"{name}" is {role}' for name, role in self.roles_.items()]
            raise NervuraError(NO_FEATURE_COLUMNS(row_count=row_count, roles=roles[:5]))
        self.columns_ = [
            fit_column(
                c, frame[c.name], statistics.columns[c.name], row_count, self.min_level_count
            )
            for c in features
        ]
        self._shown = self._fit_described_columns(frame, statistics)
        self.n_features_in_ = frame.width
        self.feature_names_in_ = np.array(frame.columns, dtype=object)
        return self

    def transform(self, X: Any) -> Floats:
        """Encode a table. A level that was not seen in training issues a `NervuraWarning`.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_columns)
            A frame's columns are matched by name, and only the feature columns are required.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The float64 features, with NaN for missing values.
        """
        spans = self.spans
        frame = self._validate_table(X, reset=False)
        names = find_columns([encoder.name for encoder in self.columns_], frame.columns)
        row_count, feature_count = len(frame), spans[-1].stop
        require_memory(8.0 * row_count * feature_count, "Encoding the table", "Use fewer columns.")
        features = np.empty((row_count, feature_count))
        encoders = list(zip(self.columns_, names, strict=True))
        for group in make_slices(len(encoders), _COLUMNS_PER_BLOCK):
            start, stop = spans[group][0].start, spans[group][-1].stop
            block = np.empty((stop - start, row_count))
            for (encoder, name), span in zip(encoders[group], spans[group], strict=True):
                block[span.start - start : span.stop - start] = encoder.encode(frame[name]).T
            features[:, start:stop] = block.T
            del block  # Free it before the next one is allocated.
        for encoder, name in encoders:
            _report_unseen_levels(encoder, frame[name])
        if ((weights := self.feature_weights) != 1).any():
            features *= weights
        return features

    @property
    def spans(self) -> list[slice]:
        """The slice of the output features that each of `columns_` produces."""
        check_is_fitted(self)
        offsets = accumulate((encoder.feature_count for encoder in self.columns_), initial=0)
        return [slice(start, stop) for start, stop in pairwise(offsets)]

    @property
    def feature_weights(self) -> Floats:
        """The factor that `transform` applies to each standardized feature."""
        weights = [self.schema_[encoder.name].weight for encoder in self.columns_]
        return np.repeat(weights, [encoder.feature_count for encoder in self.columns_])

    @property
    def roles_(self) -> dict[str, str]:
        """A summary of each column's type."""
        return {column.name: self._summarize_type(column) for column in self.schema_.columns}

    @property
    def shown_(self) -> list[ColumnEncoder]:
        """The encoders of the described columns. A loaded encoder has none."""
        check_is_fitted(self)
        return getattr(self, "_shown", [])

    @property
    def name_column_(self) -> str | None:
        """The column that identifies the rows."""
        return self.schema_.name_column

    @property
    def date_column_(self) -> str | None:
        """The column with the rows' dates, or with their years."""
        return next(iter(self.schema_.date_columns), None)

    @property
    def date_format_(self) -> str | None:
        """The format of `date_column_`, if its values depend on one."""
        return self.schema_.date_format

    def refit_described_columns(self, frame: pl.DataFrame, statistics: TableStatistics) -> Self:
        """Copy the encoder, with `shown_` fitted on another table.

        Parameters
        ----------
        frame : polars.DataFrame
            The table, or a sample of its rows.
        statistics : TableStatistics
            The statistics of the whole table.

        Returns
        -------
        TableEncoder
            A copy that has the same features.
        """
        encoder = copy.copy(self)
        encoder._shown = self._fit_described_columns(frame, statistics)
        return encoder

    def dates(self, X: Any) -> pl.Series | None:
        """Parse the date column. Invalid or ambiguous dates issue a `NervuraWarning`.

        Parameters
        ----------
        X : data frame
            A table that may have the column `date_column_`.

        Returns
        -------
        polars.Series or None
            The datetimes, with null for invalid cells. None if there is no date column, or if the
            order of day and month is ambiguous.
        """
        check_is_fitted(self)
        frame = to_polars_frame(X)
        names = self.schema_.date_columns
        if not names or not set(names) <= set(frame.columns):
            return None
        return parse_row_dates([frame[name] for name in names], self.date_format, self.date_format_)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of the output features.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored. The names come from `feature_names_in_`.

        Returns
        -------
        ndarray of shape (n_features,)
            A numeric column's name, `column=level` for a category, and `column=topic N` for text.
        """
        check_is_fitted(self)
        names = [name for encoder in self.columns_ for name in encoder.get_feature_names()]
        return np.array(names, dtype=object)

    def check_state(self) -> None:
        """Raise `NervuraError` if the loaded attributes are invalid or inconsistent."""
        require_instance("date_format", self.date_format, str, NoneType)
        require_instance("n_features_in_", self.n_features_in_, int)
        require_instance("schema_", self.schema_, TableSchema)
        require_instance("min_level_count", self.min_level_count, int)
        if not self.columns_ or not all(
            isinstance(encoder, NumberColumn | CategoryColumn | TextColumn)
            and encoder.name in self.schema_
            for encoder in self.columns_
        ):
            raise NervuraError("columns_ must hold encoders of the columns in schema_.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "columns_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _validate_table(self, X: Any, *, reset: bool) -> pl.DataFrame:
        """Convert `X` to a frame. An array has no names, so its width must not change."""
        if isinstance(X, pl.DataFrame) or is_data_frame(X):
            return to_polars_frame(X)
        try:
            array = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        except (TypeError, ValueError) as error:
            raise NervuraError(f"X must be a data frame or a dense 2-D array. {error}") from None
        if not reset and array.shape[1] != self.n_features_in_:
            raise NervuraError(
                f"X has {array.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return to_polars_frame(array)

    def _summarize_type(self, column: ColumnSchema) -> str:
        if column.reason in ("constant", "empty"):
            return column.reason
        is_name = column.name == self.name_column_ and (self.name or column.type != "date")
        return "name" if is_name else _ROLE_NAMES[column.type]

    def _fit_described_columns(
        self, frame: pl.DataFrame, statistics: TableStatistics
    ) -> list[ColumnEncoder]:
        encoders = (
            fit_described_column(
                column,
                frame[name],
                statistics.columns[name],
                statistics.row_count,
                self.min_level_count,
            )
            for column in self.schema_.columns
            if column.role == "describe" and (name := match_column(column.name, frame.columns))
        )
        return [encoder for encoder in encoders if encoder is not None]


def _report_unseen_levels(encoder: ColumnEncoder, column: pl.Series) -> None:
    if isinstance(encoder, TextColumn) or (
        isinstance(encoder, NumberColumn) and not encoder.levels
    ):
        return
    if len(unseen := np.flatnonzero(encoder.mask_unseen_levels(column))):
        warn(UNSEEN_LEVELS(**locate_cell(column, int(unseen[0])), count=len(unseen)))
