"""`map_table`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sklearn

from nervura.api.map_result import MapResult
from nervura.api.pandas_output import get_pandas_index
from nervura.errors import warn
from nervura.features.column_names import to_list
from nervura.features.schema import TableSchema
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions
from nervura.tabular.config.document import read_config
from nervura.tabular.config.settings import merge_config
from nervura.tabular.mapping.options import MapOptions
from nervura.tabular.mapping.pipeline import build_map
from nervura.tabular.row_filters import RowFilter


def map_table(
    path_or_frame: Any,
    *,
    per: str | None = None,
    use: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    types: dict[str, str | Sequence[str]] | None = None,
    scales: dict[str, str] | None = None,
    weights: dict[str, float] | None = None,
    describe: Sequence[str] | None = None,
    schema: TableSchema | dict[str, Any] | None = None,
    name: str | None = None,
    date: str | None = None,
    date_format: str | None = None,
    categories: str = "auto",
    leave_out: str | Sequence[str] = (),
    countries_only: bool = False,
    groups: int | None = None,
    unusual: int | str | None = None,
    som: dict[str, Any] | None = None,
    random_state: int | None = 0,
    config: str | Path | None = None,
    keep: str | Sequence[str] = (),
    with_rows: bool = True,
    scheduler: str | None = None,
    **reading: Any,
) -> MapResult:
    """Find the groups, nearest neighbors and unusual rows of a table.

    The columns are encoded by `TableEncoder` and mapped by a `SOM`. A `SOMClusterer` groups the
    rows, and a `SOMOutlierDetector` scores them. A large file is streamed: the model is fitted on
    a random sample, and every row is scored.

    Parameters
    ----------
    path_or_frame : str, Path, DataFrame or ndarray of shape (n_rows, n_columns)
        A file that `read_table` reads, a polars or pandas frame, or an array.
    per : str, default=None
        A column such as a customer's or a machine's key. The rows of each of its values are
        summarized, and the summaries are mapped in place of the rows.
    use : sequence of str, default=None
        The only columns to use as features. None selects them by their inferred roles.
    ignore : sequence of str, default=None
        Columns to exclude from the model and the report.
    types : dict, default=None
        Types that replace the inferred ones, such as `{"zone": "category", "size": ["S", "M"]}`.
    scales : dict of str to {"log", "linear"}, default=None
        The scales of numeric columns.
    weights : dict of str to float, default=None
        The factor on each of these columns, which become features.
    describe : sequence of str, default=None
        Columns to report without using them as features.
    schema : TableSchema or dict, default=None
        Earlier decisions about the columns, as in `TableEncoder`.
    name : str, default=None
        The column of row names. None detects one.
    date : str, default=None
        The column of row dates. None detects one.
    date_format : str, default=None
        "day-first", "month-first" or a strftime pattern. None infers it.
    categories : {"auto", "use", "show"}, default="auto"
        Whether categorical columns are features ("use") or are only profiled ("show"). "auto" uses
        them if they are at least a third of the usable columns.
    leave_out : str or sequence of str, default=()
        Rows to exclude, each given by its name or as "COLUMN=VALUE".
    countries_only : bool, default=False
        Whether to exclude the rows that match no country, such as regions and totals.
    groups : int, default=None
        The number of groups, from 1 to 30. None selects it from the data.
    unusual : int or str, default=None
        How many rows to flag: a count, or a percentage such as "1%". 0 declares the table clean,
        for scoring later rows. None flags the rows that a clean table would rarely have.
    som : dict, default=None
        Parameters of the `SOM`, such as `{"shape": (8, 12)}`.
    random_state : int or None, default=0
        The seed for sampling and training. None gives a different result on each call.
    config : str or Path, default=None
        The config.toml of an earlier run, with its options, schema and group names. A parameter
        that differs from its default overrides it.
    keep : str or sequence of str, default=()
        Input columns to append to the per-row results, or "all".
    with_rows : bool, default=True
        Whether the report includes the names and values of individual rows. If not, the report, the
        summary and the model hold no level or statistic of under 5 rows.
    scheduler : str, default=None
        The address of a Dask scheduler whose workers read and score the file.
    **reading : dict
        Options of `read_table`, such as `delimiter` or `missing`.

    Returns
    -------
    MapResult
        The per-row results, the summary, the model and the report.

    Examples
    --------
    >>> from nervura.datasets import POVERTY
    >>> rows = map_table(POVERTY).rows
    >>> rows.columns[:6]
    ['country', 'unit', 'group', 'anomaly_score', 'unusual', 'reasons']
    >>> rows.filter(country="Norway")["group"].item() == rows.filter(country="Chad")["group"].item()
    False
    """
    options = MapOptions(
        read_options=ReadOptions(**reading),
        encoder=TableEncoder(
            use,
            ignore,
            name,
            date,
            date_format,
            categories,
            types=types,
            scales=scales,
            weights=weights,
            describe=describe,
            schema=schema,
        ),
        row_filter=RowFilter(to_list(leave_out), countries_only),
        group_count=groups,
        unusual=unusual,
        som_parameters=som or {},
        seed=random_state,
        keep=to_list(keep),
        with_rows=with_rows,
        per=per,
    )
    if config is not None:
        options = merge_config(options, read_config(config))
    with sklearn.config_context(transform_output="default"):  # The pipeline passes arrays.
        analysis = build_map(path_or_frame, options, scheduler=scheduler)
    index = get_pandas_index(path_or_frame, analysis.model.recipe)
    result = MapResult(analysis, options.with_rows, index=index)
    warn(*result.diagnostics)
    return result
