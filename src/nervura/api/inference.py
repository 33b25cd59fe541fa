"""`apply_table`, and its result for a predictor."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import polars as pl
import sklearn

from nervura.api.map_result import MapResult
from nervura.api.output_files import make_table_writer
from nervura.api.pandas_output import convert_to_pandas, get_pandas_index
from nervura.diagnostics import Diagnostic, OptionFormatter, format_parameter
from nervura.errors import warn
from nervura.features.column_names import to_list
from nervura.features.frames import concat_frames
from nervura.io.manifest import FileWriter
from nervura.report.training import render_prediction_report
from nervura.tabular.config.document import read_config
from nervura.tabular.formatting import format_count
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.pipeline import apply_map
from nervura.tabular.prediction.inference import Predictions, predict_table
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.summary import summarize_predictions


class PredictionResult:
    """The predictions that `apply_table` returns for a `TablePredictor`.

    Parameters
    ----------
    predictions : Predictions
        The output of the inference pipeline.
    index : pandas.Index, default=None
        The index of the input, if it is a pandas frame.
    with_rows : bool, default=True
        Whether the report plots individual rows.
    format_option : callable, default=format_parameter
        Formats the options that the summary and the report mention.

    Attributes
    ----------
    rows : polars.DataFrame
        One row for each input row, in input order. The first column is the row's name or, without
        a name column, its number from 1. It is followed by `prediction`; a `probability_CLASS` for
        each class, or `lower` and `upper`, the ends of a 90% interval; `reasons`; and
        `outside_range`, the columns in which the row is unlike all training rows. They are null if
        the row has no values. A model of format 1 gives only predictions and probabilities.
        Last come `row`, the other identifying columns, and those in `keep`.
    row_count : int
        The length of `rows`.
    summary : dict
        `generator`, `source`, `rows`, `target`, `task`, `verdict`, `warnings`, `drift` and
        `outside_range`, a number of rows. If the table has the target, it adds `scored_on` and the
        entries of `TrainingResult.summary` from `scores` on.
    diagnostics : list of Diagnostic
        The warnings as data, each with its `code`, `column`, `row` and `option`.
    """

    def __init__(
        self,
        predictions: Predictions,
        index: Any = None,
        with_rows: bool = True,
        format_option: OptionFormatter = format_parameter,
    ) -> None:
        self._index, self._classes = index, predictions.model.classes
        self._outcomes = predictions.outcomes if with_rows else None
        self.summary: dict[str, Any] = summarize_predictions(predictions, format_option, with_rows)
        self._chunks = predictions.chunks
        self.row_count: int = predictions.row_count
        self.diagnostics: list[Diagnostic] = predictions.diagnostics

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The identifier and predictions of every row."""
        return concat_frames(list(self._chunks))

    def iter_chunks(self) -> Iterator[pl.DataFrame]:
        """Iterate over `rows` without holding all of them in memory.

        Returns
        -------
        iterator of polars.DataFrame
            Consecutive slices of `rows`. A table that was not streamed has one.
        """
        return iter(self._chunks)

    def to_html(self) -> str:
        """Render the report of drift and, if the table has the target, of the errors.

        Returns
        -------
        str
            A self-contained HTML page that makes no network request.
        """
        return render_prediction_report(self.summary, self._outcomes)

    def to_pandas(self) -> Any:
        """Convert `rows` to a pandas frame that aligns with the input.

        Returns
        -------
        pandas.DataFrame
            It has the input's index or, if that was no pandas frame, the row numbers minus 1.
            If all classes are numbers, `prediction` is numeric.
        """
        return convert_to_pandas(self._cast_numeric_classes(self.rows), self._index)

    def _make_rows_writer(self, format: str) -> FileWriter:
        return make_table_writer(
            lambda: map(self._cast_numeric_classes, self._chunks), format, self.row_count
        )

    def _cast_numeric_classes(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Cast the predicted classes to numbers, unless that alters one, such as "007"."""
        classes = pl.Series(self._classes or [], dtype=pl.String)
        for dtype in (pl.Int64, pl.Float64) if len(classes) else ():
            numbers = classes.cast(dtype, strict=False)
            if numbers.cast(pl.String).str.strip_suffix(".0").equals(classes):
                return rows.cast({"prediction": dtype})
        return rows

    def __repr__(self) -> str:
        return f"Predictions for {format_count(self.row_count, 'row')}"


@overload
def apply_table(model: TableModel, path_or_frame: Any, **options: Any) -> MapResult: ...
@overload
def apply_table(model: TablePredictor, path_or_frame: Any, **options: Any) -> PredictionResult: ...
def apply_table(
    model: TableModel | TablePredictor,
    path_or_frame: Any,
    *,
    config: str | Path | None = None,
    keep: str | Sequence[str] = (),
    with_rows: bool = True,
    scheduler: str | None = None,
    **reading: Any,
) -> MapResult | PredictionResult:
    """Score or predict new rows with the model of `map_table` or `train_table`.

    Columns are matched by name, and are read and scaled as in the training table.

    Parameters
    ----------
    model : TableModel or TablePredictor
        A result's `model`, or one that `load` returned.
    path_or_frame : str, Path, DataFrame or ndarray of shape (n_rows, n_columns)
        A file that `read_table` reads, a polars or pandas frame, or an array.
    config : str or Path, default=None
        A config.toml whose group names, and whose `with_rows`, apply to a `TableModel`.
    keep : str or sequence of str, default=()
        Input columns to append to the per-row results, or "all".
    with_rows : bool, default=True
        Whether the report includes the names and values of individual rows.
    scheduler : str, default=None
        The address of a Dask scheduler whose workers read and score the file.
    **reading : dict
        Options of `read_table`. They replace the model's, except that `missing` is appended.

    Returns
    -------
    MapResult or PredictionResult
        A `MapResult` for a `TableModel`, and a `PredictionResult` for a `TablePredictor`.

    Examples
    --------
    >>> from nervura import map_table
    >>> from nervura.datasets import POVERTY
    >>> model = map_table(POVERTY).model
    >>> apply_table(model, POVERTY).summary["drift"]
    []
    """
    result: MapResult | PredictionResult
    keep, index = to_list(keep), get_pandas_index(path_or_frame, getattr(model, "recipe", None))
    with sklearn.config_context(transform_output="default"):  # The pipeline passes arrays.
        if isinstance(model, TablePredictor):
            predictions = predict_table(model, path_or_frame, reading, scheduler, keep)
            result = PredictionResult(predictions, index, with_rows)
        else:
            stored = None if config is None else read_config(config)
            analysis = apply_map(
                model, path_or_frame, reading, scheduler=scheduler, keep=keep, config=stored
            )
            with_rows = with_rows and (stored is None or stored.with_rows)
            result = MapResult(analysis, with_rows, index=index)
    warn(*result.diagnostics)
    return result
