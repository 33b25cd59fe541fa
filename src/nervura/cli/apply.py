"""`nervura apply`."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from nervura.cli import options
from nervura.cli.paths import check_output_files, get_stem, resolve_model_file
from nervura.cli.summaries import print_map_summary
from nervura.cli.terminal import print_diagnostics, print_line, show_progress
from nervura.errors import NervuraError


def run_apply(
    context: typer.Context,
    model_path: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model.nervura file, or its directory.")
    ],
    table: options.TablePath,
    output_path: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="FILE", help="The output file. By default, TABLE-scored.csv."
        ),
    ] = None,
    report: Annotated[
        bool, typer.Option("--report", help="Also write a report of the new rows.")
    ] = False,
    config_path: Annotated[
        Path | None,
        typer.Option("--config", metavar="FILE", help="Use the group names in this config.toml."),
    ] = None,
    keep: options.KeptColumns = None,
    output_format: options.Format = "csv",
    neighbors: options.Neighbors = None,
    no_rows: options.NoRows = False,
    force: options.Force = False,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    header_line: options.HeaderLine = None,
    sheet: options.Sheet = None,
    missing: options.MissingMarkers = None,
) -> None:
    """Score new rows with a saved model. Columns are matched by name."""
    from nervura.api import MapResult, PredictionResult
    from nervura.api.output_files import make_file_manifest, make_text_writer
    from nervura.serialization.model_file import load
    from nervura.tabular.config.document import read_config
    from nervura.tabular.mapping.pipeline import apply_map
    from nervura.tabular.prediction.inference import predict_table
    from nervura.tabular.prediction.model import TablePredictor

    model = load(resolve_model_file(model_path))
    output_path = output_path or Path(f"{get_stem(table)}-scored.csv")
    files = _name_files(output_path, output_format, neighbors is not None, report)
    manifest = make_file_manifest(output_path, force)
    check_output_files(manifest, files.names, table)
    read_overrides, keep = options.collect_read_options(context), keep or []
    config = read_config(config_path) if config_path else None
    result: MapResult | PredictionResult
    with show_progress() as on_progress:
        writers = {}
        if isinstance(model, TablePredictor):
            if neighbors or config:
                flag = "--neighbors" if neighbors else "--config"
                raise NervuraError(f"{flag} needs a model from `nervura map`. Remove the flag.")
            predictions = predict_table(model, table, read_overrides, scheduler, keep)
            result = PredictionResult(predictions, None, not no_rows, options.format_cli_option)
        else:
            analysis = apply_map(model, table, read_overrides, on_progress, scheduler, keep, config)
            with_rows = not no_rows and (config is None or config.with_rows)
            result = MapResult(analysis, with_rows, options.format_cli_option)
            _ = result.summary  # Computes the cached property while the progress bar is visible.
            for name, suffix in files.neighbors.items():
                writers[name] = result._make_neighbors_writer(suffix, neighbors or 0)
        if files.report:
            writers[files.report] = make_text_writer(result.to_html())
        on_progress("Writing", 0.85)
        writers |= {name: result._make_rows_writer(suffix) for name, suffix in files.rows.items()}
        manifest.write_files(writers)
    if isinstance(result, MapResult):
        print_map_summary(result)
    else:
        print_diagnostics(result.diagnostics)
        for sentence in result.summary["verdict"]:
            print_line(sentence)
    paths = [str(output_path.with_name(name)) for name in files.names]
    print_line(f"Wrote {' and '.join(paths)}", "bold")


class _FileNames(NamedTuple):
    """The names of the output files. A table's name is mapped to its format."""

    rows: dict[str, str]
    neighbors: dict[str, str]
    report: str | None

    @property
    def names(self) -> list[str]:
        """All of the names."""
        return [*self.rows, *self.neighbors, *filter(None, [self.report])]


def _name_files(
    path: Path, output_format: str, has_neighbors: bool, has_report: bool
) -> _FileNames:
    """Name the files after `path`, which is CSV unless its suffix names another format."""
    from nervura.tabular.mapping.options import FORMATS

    if not path.name:
        raise NervuraError(f'"{path}" is a directory. Pass a file with --out.')
    suffix = path.suffix[1:].lower()
    stem, first_format = (path.stem, suffix) if suffix in FORMATS else (path.name, "csv")
    rows = {path.name: first_format}
    if output_format not in ("csv", first_format):
        rows[f"{stem}.{output_format}"] = output_format
    neighbors = {f"{stem}-neighbors.{suffix}": suffix for suffix in rows.values() if has_neighbors}
    return _FileNames(rows, neighbors, f"{stem}.html" if has_report else None)
