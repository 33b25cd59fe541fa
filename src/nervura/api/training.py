"""`train_table` and its result."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sklearn

from nervura.api.output_files import (
    CONFIG_FILE,
    make_directory_manifest,
    make_directory_writers,
    make_text_writer,
)
from nervura.diagnostics import Diagnostic, OptionFormatter, format_parameter
from nervura.errors import NervuraError, warn
from nervura.features.schema import TableSchema
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions
from nervura.report.rendering import embed_in_iframe
from nervura.report.training import render_training_report
from nervura.tabular.config.document import format_config, read_config
from nervura.tabular.config.settings import export_options, merge_config
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.options import TrainOptions
from nervura.tabular.prediction.summary import summarize_training
from nervura.tabular.prediction.training import TrainingAnalysis, train_predictor


class TrainingResult:
    """The model that `train_table` trained, with its scores. A notebook displays its report.

    Parameters
    ----------
    analysis : TrainingAnalysis
        The output of the training pipeline.
    options : TrainOptions
        The options that the pipeline ran with.
    format_option : callable, default=format_parameter
        Formats the options that the summary and the report mention.

    Attributes
    ----------
    model : TablePredictor
        The blended networks, for `apply_table`, `save` and `to_onnx`.
    summary : dict
        The content of summary.json: `generator`, `source`, `rows`, `reading`, `warnings`,
        `columns`, `target`, `task`, `metric`, `measure`, `compared_on`, `trained_on`, `folds`,
        `group_by`, `order_by`, `best`, `verdict`, `models`, `leaks`, `importances`, `effects` and
        `scores`. Regression adds `mean_absolute_error` and `intervals`. Classification adds
        `classes`, `confusion`, `recall`, `precision` and `calibration` and, for two classes,
        `positive_class`, `threshold` and `lift`.
    diagnostics : list of Diagnostic
        The warnings as data, each with its `code`, `column`, `row` and `option`.
    """

    def __init__(
        self,
        analysis: TrainingAnalysis,
        options: TrainOptions,
        format_option: OptionFormatter = format_parameter,
    ) -> None:
        self._outcomes = analysis.validation.blend.outcomes
        self._config = options.config
        self._config_text = format_config(
            export_options(options), analysis.model.pipeline.encoder.schema_
        )
        self.model: TablePredictor = analysis.model
        self.summary: dict[str, Any] = summarize_training(analysis, format_option)
        self.diagnostics: list[Diagnostic] = analysis.table.diagnostics

    def to_html(self) -> str:
        """Render the report.

        Returns
        -------
        str
            A self-contained HTML page that makes no network request.
        """
        return render_training_report(self.summary, self._outcomes)

    def write(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write report.html, summary.json, model.nervura and config.toml, either all or none.

        Parameters
        ----------
        output_directory : str or Path
            The directory, which is created if needed.
        force : bool, default=False
            Whether to replace files that were edited, or that another command or program wrote.
            Otherwise they are an error. checksums.json records what was written.
        """
        writers = make_directory_writers(self.to_html(), self.summary, self.model)
        writers[CONFIG_FILE] = make_text_writer(self._config_text)
        make_directory_manifest(output_directory, "train", force, self._config).write_files(writers)

    def __repr__(self) -> str:
        return "\n".join(self.summary["verdict"])

    def _repr_html_(self) -> str:
        return embed_in_iframe(self.to_html())


def train_table(
    path_or_frame: Any,
    target: str | int | None = None,
    *,
    task: str = "auto",
    metric: str = "auto",
    group_by: str = "auto",
    order_by: str | None = None,
    use: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    types: dict[str, str | Sequence[str]] | None = None,
    scales: dict[str, str] | None = None,
    weights: dict[str, float] | None = None,
    describe: Sequence[str] | None = None,
    schema: TableSchema | dict[str, Any] | None = None,
    name: str | None = None,
    select: int | None = None,
    extract: int | None = None,
    budget: float = 60.0,
    random_state: int | None = 0,
    config: str | Path | None = None,
    **reading: Any,
) -> TrainingResult:
    """Train a blend of networks that predicts a column, and score it by cross-validation.

    Several kinds of network are trained on five folds and blended by their out-of-fold loss. The
    model is the mean of the five folds' blends. Gradient boosting is the baseline.

    Parameters
    ----------
    path_or_frame : str, Path, DataFrame or ndarray of shape (n_rows, n_columns)
        A file that `read_table` reads, a polars or pandas frame, or an array.
    target : str or int, default=None
        The column to predict: its name, "first", "last" or its number from 1. It is required
        unless `config` has it.
    task : {"auto", "class", "number"}, default="auto"
        Classification or regression. "auto" treats text, two values, or up to 20 frequent integers
        as classes, unless they are seven or more and the other columns follow their order.
    metric : str, default="auto"
        The measure of the verdict and the importances, which also sets the decision threshold:
        "accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision" or "log_loss" for
        classes, and "r2", "rmse" or "mae" for a number. "auto" is R², or accuracy, or ROC AUC if
        one class has over 80% of the rows.
    group_by : str, default="auto"
        The column whose rows of one value stay in one fold, such as a patient's ID. "auto" detects
        one, and "none" assigns rows at random.
    order_by : str, default=None
        A column of dates or numbers. Each fold is then predicted from earlier rows only.
    use : sequence of str, default=None
        The only columns to use as features. None selects them by their inferred roles.
    ignore : sequence of str, default=None
        Columns to exclude from the model.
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
    select : int, default=None
        The number of columns to keep, ranked by their F-test against the target. None keeps all,
        but for the least relevant features of a very wide table.
    extract : int, default=None
        The number of principal components to project onto. None skips the projection.
    budget : float, default=60.0
        The time budget in seconds. Reading the table, and one short network for each fold, are
        done however long they take.
    random_state : int or None, default=0
        The seed for the folds and the models. None gives a different result on each call.
    config : str or Path, default=None
        The config.toml of an earlier run, with its options and schema. A parameter that differs
        from its default overrides it.
    **reading : dict
        Options of `read_table`, such as `delimiter` or `missing`.

    Returns
    -------
    TrainingResult
        The model, the summary and the report.

    References
    ----------
    D. Holzmüller, L. Grinsztajn and I. Steinwart, "Better by default: strong pre-tuned MLPs and
    boosted trees on tabular data", NeurIPS, 2024.

    Examples
    --------
    >>> from nervura.datasets import POVERTY
    >>> summary = train_table(POVERTY, "life expectancy", budget=0.1).summary
    >>> summary["task"], summary["measure"]
    ('number', 'R²')
    """
    options = TrainOptions(
        target="" if target is None else str(target),
        read_options=ReadOptions(**reading),
        encoder=TableEncoder(
            use,
            ignore,
            name,
            types=types,
            scales=scales,
            weights=weights,
            describe=describe,
            schema=schema,
        ),
        task=task,
        metric=metric,
        group_by=group_by,
        order_by=order_by,
        max_columns=select,
        max_components=extract,
        budget_seconds=budget,
        seed=random_state,
    )
    if config is not None:
        options = merge_config(options, read_config(config))
    if not options.target:
        raise NervuraError("target is required. Pass the column to predict.")
    with sklearn.config_context(transform_output="default"):  # The pipeline passes arrays.
        result = TrainingResult(train_predictor(path_or_frame, options), options)
    warn(*result.diagnostics)
    return result
