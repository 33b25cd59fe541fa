"""`nervura map`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nervura.cli import options
from nervura.cli.options import SELECTION_PANEL, declare_option, format_cli_option
from nervura.cli.paths import check_output_files, get_stem
from nervura.cli.summaries import print_map_summary
from nervura.cli.terminal import print_line, show_progress
from nervura.errors import NervuraError

if TYPE_CHECKING:
    from nervura.tabular.mapping.options import MapOptions

_MAP_PANEL = "The map"


def run_map(
    context: typer.Context,
    table: options.TablePath,
    output_directory: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="The output directory. By default, TABLE-map."),
    ] = None,
    groups: Annotated[int | None, typer.Option(metavar="K", help="The number of groups.")] = None,
    config_path: options.ConfigPath = None,
    keep: options.KeptColumns = None,
    output_format: options.Format = "csv",
    neighbors: options.Neighbors = None,
    per: Annotated[
        str | None,
        typer.Option(metavar="COL", help="Map one summary for each customer or machine in COL."),
    ] = None,
    unusual: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help="How many rows to flag, such as 20 or 1%. 0 declares the table clean. "
            "By default, those past a calibrated threshold.",
        ),
    ] = None,
    no_rows: options.NoRows = False,
    force: options.Force = False,
    scheduler: options.Scheduler = None,
    use: options.UsedColumns = None,
    ignore: options.IgnoredColumns = None,
    types: options.ColumnTypes = None,
    scales: options.ColumnScales = None,
    weights: options.ColumnWeights = None,
    describe: options.DescribedColumns = None,
    name: options.NameColumn = None,
    date: Annotated[
        str | None, declare_option(SELECTION_PANEL, "The column of row dates.", metavar="COL")
    ] = None,
    date_format: Annotated[
        str | None,
        declare_option(
            SELECTION_PANEL,
            "day-first, month-first, or a pattern such as %d%m%Y.",
            metavar="FORMAT",
        ),
    ] = None,
    categories: Annotated[
        str,
        declare_option(SELECTION_PANEL, "use (as features), show (only) or auto.", metavar="MODE"),
    ] = "auto",
    leave_out: Annotated[
        list[str] | None,
        declare_option(
            SELECTION_PANEL, "Rows to exclude: a name, or COLUMN=VALUE. Repeatable.", metavar="ROWS"
        ),
    ] = None,
    countries_only: Annotated[
        bool, declare_option(SELECTION_PANEL, "Exclude regions and totals.", "--countries-only")
    ] = False,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    header_line: options.HeaderLine = None,
    sheet: options.Sheet = None,
    missing: options.MissingMarkers = None,
    text: options.TextColumns = None,
    shape: Annotated[
        str | None,
        declare_option(_MAP_PANEL, "Rows and columns of cells, such as 8x12.", metavar="RxC"),
    ] = None,
    lattice: Annotated[
        str, declare_option(_MAP_PANEL, "hexagonal or rectangular.", metavar="KIND")
    ] = "hexagonal",
    toroid: Annotated[
        bool, declare_option(_MAP_PANEL, "Join the opposite edges.", "--toroid")
    ] = False,
    neighborhood: Annotated[
        str,
        declare_option(
            _MAP_PANEL,
            "gaussian, bubble, cut_gaussian, epanechnikov or mexican_hat.",
            metavar="KIND",
        ),
    ] = "gaussian",
    metric: Annotated[
        str, declare_option(_MAP_PANEL, "euclidean, manhattan or cosine.", metavar="KIND")
    ] = "euclidean",
    training: Annotated[
        str, declare_option(_MAP_PANEL, "batch or online.", metavar="KIND")
    ] = "batch",
    init: Annotated[
        str, declare_option(_MAP_PANEL, "pca, sample, random or equal.", metavar="METHOD")
    ] = "pca",
    epochs: Annotated[
        int | None, declare_option(_MAP_PANEL, "The number of passes over the rows.", metavar="N")
    ] = None,
    final_radius: Annotated[
        float,
        declare_option(
            _MAP_PANEL, "Below 1 fits the rows more closely; above, smooths.", metavar="R"
        ),
    ] = 1.0,
    seed: Annotated[int, declare_option(_MAP_PANEL, "The random seed.", metavar="N")] = 0,
) -> None:
    """Find a table's groups, nearest neighbors and unusual rows, and write an offline report.

    COLS is a column name, or several separated by commas.
    """
    from nervura.features.table_encoder import TableEncoder
    from nervura.io.tables import ReadOptions
    from nervura.tabular.mapping.options import MapOptions
    from nervura.tabular.row_filters import RowFilter

    map_options = MapOptions(
        read_options=ReadOptions(**options.collect_read_options(context)),
        encoder=TableEncoder(
            use,
            ignore,
            name,
            date,
            date_format,
            categories,
            **options.collect_column_options(context),
        ),
        row_filter=RowFilter(leave_out or (), countries_only),
        group_count=groups,
        unusual=unusual,
        som_parameters={
            "shape": None if shape is None else _parse_shape(shape),
            "lattice": lattice,
            "toroid": toroid,
            "neighborhood": neighborhood,
            "metric": metric,
            "training": training,
            "init": init,
            "n_epochs": epochs,
            "final_radius": final_radius,
        },
        seed=seed,
        keep=keep or (),
        per=per,
        with_rows=not no_rows,
        format=output_format,
        neighbors=neighbors,
    )
    map_options = options.apply_config(map_options, config_path, context)
    write_map(table, map_options, output_directory, force=force, scheduler=scheduler)


def write_map(
    table: str,
    map_options: MapOptions,
    output_directory: Path | None,
    *,
    force: bool = False,
    scheduler: str | None = None,
) -> None:
    """Map `table`, write the output files and print the summary."""
    from nervura.api import MapResult
    from nervura.api.output_files import (
        DIRECTORY_FILES,
        REPORT_FILE,
        list_formats,
        make_directory_manifest,
    )
    from nervura.tabular.mapping.pipeline import build_map

    output_directory = output_directory or Path(f"{get_stem(table)}-map")
    manifest = make_directory_manifest(output_directory, "map", force, map_options.config)
    stems = ["rows", "neighbors"] if map_options.neighbors else ["rows"]
    tables = [f"{stem}.{suffix}" for stem in stems for suffix in list_formats(map_options.format)]
    check_output_files(manifest, [*DIRECTORY_FILES, *tables], table)
    with show_progress() as on_progress:
        analysis = build_map(table, map_options, on_progress, scheduler)
        on_progress("Writing", 0.85)
        result = MapResult(analysis, map_options.with_rows, format_cli_option)
        result.write(output_directory, force=force)
    print_map_summary(result)
    print_line(f"Open {output_directory / REPORT_FILE}", "bold")


def _parse_shape(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch("([0-9]{1,7})[xX×,]([0-9]{1,7})", text)):
        raise NervuraError(f'--shape must be rows and columns, such as 8x12, not "{text}".')
    return int(match[1]), int(match[2])
