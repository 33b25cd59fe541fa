"""`MapResult`: the rows, the summary, the report and the output files of a map."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from nervura.api.output_files import (
    CONFIG_FILE,
    list_formats,
    make_directory_manifest,
    make_directory_writers,
    make_table_writer,
    make_text_writer,
)
from nervura.api.pandas_output import convert_to_pandas
from nervura.diagnostics import Diagnostic, OptionFormatter, format_parameter
from nervura.errors import NervuraError
from nervura.features.frames import concat_frames
from nervura.io.manifest import FileWriter
from nervura.report.explorer import render_explorer
from nervura.report.rendering import embed_in_iframe
from nervura.tabular.config.document import format_config, format_groups
from nervura.tabular.config.settings import export_options
from nervura.tabular.mapping import neighbors as row_neighbors
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.histories import list_moves
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.options import FORMATS, MapOptions
from nervura.tabular.mapping.redaction import omit_quoted_cells, redact_analysis
from nervura.tabular.mapping.streaming import MAX_RETAINED_OUTLIERS
from nervura.tabular.mapping.summary import summarize_map
from nervura.tabular.summary import describe_features, describe_source
from nervura.training.constraints import Integer, check_parameter


class MapResult:
    """The groups and anomaly scores of a table's rows. A notebook displays it as the explorer.

    `map_table` returns one, and so does `apply_table` for a `TableModel`.

    Parameters
    ----------
    analysis : MapAnalysis
        The output of the mapping pipeline.
    with_rows : bool, default=True
        Whether the report includes the names and values of individual rows.
    format_option : callable, default=format_parameter
        Formats the options that the summary and the report mention.
    index : pandas.Index, default=None
        The index of the input, if it is a pandas frame.

    Attributes
    ----------
    rows : polars.DataFrame
        One row for each input row, in input order. The first column is the row's name or, without
        a name column, its number from 1. The others are `unit` (-1 if the row has no values),
        `group`, `anomaly_score`, `unusual`, `reasons` and `group_confidence`, the probability of
        the row's group. They are followed by `row`, the number in the input, by the other
        identifying columns, and by those in `keep`.
    most_unusual : polars.DataFrame
        The unusual rows of `rows`, by decreasing score. At most 2,000 for a streamed table.
    moves : polars.DataFrame or None
        For a panel, each entity whose last group is not its first: its name, `from_group`,
        `to_group`, and the period `since` which it has been there. None for another table.
    model : TableModel
        The fitted model, for `apply_table`, `save` and `to_onnx`.
    summary : dict
        The content of summary.json: `generator`, `source`, `rows`, `reading`, `warnings`,
        `columns`, `groups`, `unusual`, `uncertain_rows` and `map`, followed by `separation` for
        `map_table` or by `drift` for `apply_table`, and by `panel` for a panel.
    diagnostics : list of Diagnostic
        The warnings as data, each with its `code`, `column`, `row` and `option`.
    """

    def __init__(
        self,
        analysis: MapAnalysis,
        with_rows: bool = True,
        format_option: OptionFormatter = format_parameter,
        index: Any = None,
    ) -> None:
        self._index = index
        self._analysis = analysis
        self._with_rows = with_rows
        self._format_option = format_option
        self.model: TableModel = analysis.model
        self.diagnostics: list[Diagnostic] = analysis.table.diagnostics

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The identifier and results of every row."""
        return concat_frames(list(self.iter_chunks()))

    @property
    def most_unusual(self) -> pl.DataFrame:
        """The unusual rows, by decreasing anomaly score."""
        unusual = self._analysis.scored.results.filter("unusual")
        unusual = unusual.sort("anomaly_score", descending=True, maintain_order=True)
        return unusual.head(MAX_RETAINED_OUTLIERS) if self._analysis.streamed else unusual

    @cached_property
    def moves(self) -> pl.DataFrame | None:
        """The entities of a panel that changed group, the most recent first."""
        panel = self._analysis.panel
        return None if panel is None else list_moves(self._analysis.scored, panel)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return summarize_map(self._shared_analysis, self._format_option)

    @cached_property
    def _shared_analysis(self) -> MapAnalysis:
        """What the summary and the report may show."""
        if not self._with_rows:
            return redact_analysis(self._analysis)
        # A quoted cell could be from an ignored column.
        return omit_quoted_cells(self._analysis) if self.model.encoder.ignore else self._analysis

    def iter_chunks(self) -> Iterator[pl.DataFrame]:
        """Iterate over `rows` without holding all of them in memory.

        Returns
        -------
        iterator of polars.DataFrame
            Consecutive slices of `rows`. A table that was not streamed has one.
        """
        return self._analysis.iter_results()

    def to_pandas(self) -> Any:
        """Convert `rows` to a pandas frame that aligns with the input.

        Returns
        -------
        pandas.DataFrame
            It has the input's index or, if that was no pandas frame, the row numbers minus 1.
            With `per`, it is indexed by entity.
        """
        if self.model.recipe is not None and self._index is None:
            return convert_to_pandas(self.rows, None).set_index(self.rows.columns[0])
        return convert_to_pandas(self.rows, self._index)

    def find_neighbors(self, row: str | int, count: int = 5) -> pl.DataFrame:
        """Find the rows that are most similar to one row, by an exact search on the features.

        Parameters
        ----------
        row : str or int
            The row's name or, as an integer, its number from 1 in the column `row`.
        count : int, default=5
            The number of neighbors, up to 1,000.

        Returns
        -------
        polars.DataFrame
            The neighbors' part of `rows`, nearest first, with `distance` as the second column.
            It is empty if the row has no values.

        Raises
        ------
        NervuraError
            If `row` does not identify exactly one row, or if the table was streamed.
        """
        check_parameter("count", count, Integer(1, row_neighbors.MAX_NEIGHBORS))
        if self._analysis.streamed:
            raise NervuraError(
                "The table was streamed, so its rows are not in memory. To search it, pass the "
                "frame from read_table in place of the path."
            )
        scored = self._analysis.scored
        index = row_neighbors.find_row_index(scored, row)
        return row_neighbors.describe_neighbors(scored, self._neighbor_search, index, count)

    @cached_property
    def _neighbor_search(self) -> row_neighbors.NeighborSearch:
        return row_neighbors.NeighborSearch(self._analysis.scored)

    def to_html(self) -> str:
        """Render the explorer.

        Returns
        -------
        str
            A self-contained HTML page that makes no network request.
        """
        return self._render_page(self._analysis.options)

    def write(
        self,
        output_directory: str | Path,
        *,
        format: str | None = None,
        neighbors: int | None = None,
        force: bool = False,
    ) -> None:
        """Write report.html, rows.csv, summary.json, model.nervura and config.toml: all or none.

        Parameters
        ----------
        output_directory : str or Path
            The directory, which is created if needed.
        format : {"csv", "xlsx", "parquet"}, default=None
            A format in which to write the tables in addition to CSV. None uses that of `config`.
        neighbors : int, default=None
            The number of each row's nearest rows to write to neighbors.csv. None uses that of
            `config`, or writes no such file.
        force : bool, default=False
            Whether to replace files that were edited, or that another command or program wrote.
            Otherwise they are an error. checksums.json records what was written.
        """
        options = self._analysis.options or MapOptions()
        neighbors = options.neighbors if neighbors is None else neighbors
        options = replace(options, format=format or options.format, neighbors=neighbors)
        writers = make_directory_writers(self._render_page(options), self.summary, self.model)
        if self._analysis.options:
            config_text = self._format_config(options) + self._format_groups(options)
            writers[CONFIG_FILE] = make_text_writer(config_text)
        for suffix in list_formats(options.format):
            writers[f"rows.{suffix}"] = self._make_rows_writer(suffix)
            if neighbors is not None:
                writers[f"neighbors.{suffix}"] = self._make_neighbors_writer(suffix, neighbors)
            if (moves := self.moves) is not None:
                writers[f"moves.{suffix}"] = make_table_writer(
                    partial(iter, [moves]), suffix, len(moves)
                )
        stems = "rows", "neighbors", "moves"
        tables = [f"{stem}.{suffix}" for stem in stems for suffix in FORMATS]
        manifest = make_directory_manifest(output_directory, "map", force, options.config)
        manifest.write_files(writers, obsolete=[*tables, CONFIG_FILE])

    def _render_page(self, options: MapOptions | None) -> str:
        config_text = None
        # `leave_out` can name individual rows.
        if (
            options
            and self._analysis.options
            and (self._with_rows or not options.row_filter.patterns)
        ):
            config_text = self._format_config(options)
        return render_explorer(
            self._shared_analysis, self.summary, self._with_rows, self._format_option, config_text
        )

    def _format_config(self, options: MapOptions) -> str:
        return format_config(export_options(options), self.model.encoder.schema_)

    def _format_groups(self, options: MapOptions) -> str:
        """Format the group names, followed by any in `options.config` that matched no group."""
        names = self.model.group_names
        renames = dict(zip(self._analysis.automatic_names or names, names, strict=True))
        stored = options.config.group_names if options.config else {}
        renames |= {old: new for old, new in stored.items() if old != new}
        return format_groups(options.group_count, renames)

    def _make_rows_writer(self, format: str) -> FileWriter:
        return make_table_writer(self.iter_chunks, format, self._analysis.totals.row_count)

    def _make_neighbors_writer(self, format: str, count: int) -> FileWriter:
        scored = self._analysis.scored
        if self._analysis.streamed or len(scored.X) > row_neighbors.MAX_ALL_PAIRS_ROWS:
            raise NervuraError(row_neighbors.TOO_MANY_ROWS_FOR_NEIGHBORS())
        return make_table_writer(
            lambda: row_neighbors.iter_neighbor_pairs(scored, self._neighbor_search, count),
            format,
            len(scored.X) * min(count, len(scored.X) - 1),
        )

    def __repr__(self) -> str:
        groups = [f"  {group['name']} ({group['rows']:,})" for group in self.summary["groups"]]
        return "\n".join([describe_source(self.summary), describe_features(self.summary), *groups])

    def _repr_html_(self) -> str:
        return embed_in_iframe(self.to_html())
