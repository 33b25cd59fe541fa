"""`nervura train`."""

from pathlib import Path
from typing import Annotated

import typer

from nervura.cli import options
from nervura.cli.options import declare_option, format_cli_option
from nervura.cli.paths import check_output_files, get_stem
from nervura.cli.summaries import print_training_summary
from nervura.cli.terminal import print_line, show_progress

_TRAINING_PANEL = "Training"


def run_train(
    context: typer.Context,
    table: options.TablePath,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COL", help='The column to predict: a name, a number, "first" or "last".'
        ),
    ] = None,
    output_directory: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="The output directory. By default, TABLE-model."),
    ] = None,
    config_path: options.ConfigPath = None,
    force: options.Force = False,
    use: options.UsedColumns = None,
    ignore: options.IgnoredColumns = None,
    types: options.ColumnTypes = None,
    scales: options.ColumnScales = None,
    weights: options.ColumnWeights = None,
    describe: options.DescribedColumns = None,
    name: options.NameColumn = None,
    task: Annotated[
        str, declare_option(_TRAINING_PANEL, "class, number or auto.", metavar="KIND")
    ] = "auto",
    metric: Annotated[
        str,
        declare_option(
            _TRAINING_PANEL,
            "accuracy, balanced_accuracy, f1, roc_auc, average_precision, log_loss, r2, rmse, mae "
            "or auto.",
            metavar="NAME",
        ),
    ] = "auto",
    group_by: Annotated[
        str,
        declare_option(
            _TRAINING_PANEL, "Keep rows of one value in one fold; or auto, or none.", metavar="COL"
        ),
    ] = "auto",
    order_by: Annotated[
        str | None,
        declare_option(_TRAINING_PANEL, "Score on later rows, by this date.", metavar="COL"),
    ] = None,
    select: Annotated[
        int | None, declare_option(_TRAINING_PANEL, "Keep only the best K columns.", metavar="K")
    ] = None,
    extract: Annotated[
        int | None,
        declare_option(_TRAINING_PANEL, "Keep only K principal components.", metavar="K"),
    ] = None,
    budget: Annotated[
        float, declare_option(_TRAINING_PANEL, "The time budget; 60 by default.", metavar="SECONDS")
    ] = 60.0,
    seed: Annotated[int, declare_option(_TRAINING_PANEL, "The random seed.", metavar="N")] = 0,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    header_line: options.HeaderLine = None,
    sheet: options.Sheet = None,
    missing: options.MissingMarkers = None,
    text: options.TextColumns = None,
) -> None:
    """Train networks that predict a column, and report their cross-validated score."""
    from nervura.api import TrainingResult
    from nervura.api.output_files import DIRECTORY_FILES, REPORT_FILE, make_directory_manifest
    from nervura.features.table_encoder import TableEncoder
    from nervura.io.tables import ReadOptions
    from nervura.tabular.prediction.options import TrainOptions
    from nervura.tabular.prediction.training import train_predictor

    output_directory = output_directory or Path(f"{get_stem(table)}-model")
    train_options = TrainOptions(
        target=target or "",
        read_options=ReadOptions(**options.collect_read_options(context)),
        encoder=TableEncoder(use, ignore, name, **options.collect_column_options(context)),
        task=task,
        metric=metric,
        group_by=group_by,
        order_by=order_by,
        max_columns=select,
        max_components=extract,
        budget_seconds=budget,
        seed=seed,
    )
    train_options = options.apply_config(train_options, config_path, context)
    if not train_options.target:
        raise typer.BadParameter("Name the column to predict.", param_hint="--target")
    manifest = make_directory_manifest(output_directory, "train", force, train_options.config)
    check_output_files(manifest, DIRECTORY_FILES, table)
    with show_progress() as on_progress:
        analysis = train_predictor(table, train_options, on_progress)
        result = TrainingResult(analysis, train_options, format_cli_option)
        result.write(output_directory, force=force)
    print_training_summary(result)
    print_line(f"Open {output_directory / REPORT_FILE}", "bold")
