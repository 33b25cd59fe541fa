"""Demos on published data sets that the user downloads."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from nervura import apply_table, map_table, plots
from nervura.applications.speech.corpus import has_annotation, read_transcript
from nervura.applications.speech.evaluation import evaluate_typewriter
from nervura.applications.speech.training import train_typewriter
from nervura.competitive.glvq import GLVQ
from nervura.errors import NervuraError
from nervura.features.table_encoder import TableEncoder
from nervura.features.text import TextEncoder
from nervura.io.audio import AUDIO_SUFFIXES
from nervura.io.directories import list_files
from nervura.io.tables import read_table
from nervura.maps.classifier import SOMClassifier
from nervura.perceptrons.mlp import MLPClassifier
from nervura.perceptrons.perceptron import Perceptron
from nervura.plots.style import ACCENT_COLOR, FOREGROUND_COLOR

_RADAR_TRAINING_ROWS = 200
"""The size of the training set in the published split."""
_MIN_RECORDINGS = 5


def run_water_demo(figure: Figure, data: Path) -> Iterator[str]:
    """Train an outlier detector on the first year's rows, and score the later rows."""
    table = read_table(data)
    dates = TableEncoder().fit(table).dates(table)
    if dates is None or dates.dt.year().n_unique() < 2:
        raise NervuraError(f'"{data}" must have a date column that covers at least two years.')
    is_first_year = dates.dt.year() == dates.dt.year().min()
    model = map_table(table.filter(is_first_year)).model
    scored = apply_table(model, table.filter(~is_first_year)).rows
    scored = scored.with_columns(
        day=dates.filter(~is_first_year), ratio=pl.col("anomaly_score") / model.threshold
    ).sort("day")
    ax, alarms = figure.add_subplot(), scored.filter("unusual")
    ax.semilogy(scored["day"], scored["ratio"], ".-", color=FOREGROUND_COLOR, linewidth=0.5)
    ax.plot(alarms["day"], alarms["ratio"], "o", color=ACCENT_COLOR)
    ax.axhline(1, color=ACCENT_COLOR, linestyle="--")
    ax.set(title="Later days, scored by a map of the first year", ylabel="score / threshold")
    yield f"{len(alarms)} alarms in {len(scored)} days:"
    for day, reasons in alarms.select("day", "reasons").rows():
        yield f"  {day:%Y-%m-%d}: {reasons}"


def run_radar_demo(figure: Figure, data: Path) -> Iterator[str]:
    """Compare a perceptron with an MLP on the ionosphere data, and plot a labeled map."""
    table, split = read_table(data), _RADAR_TRAINING_ROWS
    if len(table) <= split or not all(dtype.is_numeric() for dtype in table.dtypes[:-1]):
        raise NervuraError(
            f'"{data}" must have more than {split} rows of numbers, each ending in a class.'
        )
    X, y = table[:, :-1].to_numpy(), table[:, -1].to_numpy()
    for model_class in Perceptron, MLPClassifier:
        accuracies = [
            model_class(random_state=seed).fit(X[:split], y[:split]).score(X[split:], y[split:])
            for seed in range(10)
        ]
        yield (
            f"{model_class.__name__}: {np.mean(accuracies):.1%} accuracy on {len(X) - split} test "
            f"echoes, averaged over {len(accuracies)} seeds."
        )
    som = SOMClassifier((7, 9), random_state=0).fit(X, y)
    left_ax, right_ax = figure.subplots(1, 2)
    plots.class_pies(som, X, y, left_ax)
    plots.u_matrix(som, right_ax)


def run_documents_demo(figure: Figure, data: Path) -> Iterator[str]:
    """Classify sparse tf-idf vectors with a labeled map and with GLVQ, by cosine distance."""
    train, test = (read_stories(data / f"r8-{split}-all-terms.txt") for split in ("train", "test"))
    encoder = TextEncoder(stop_words=None)
    X_train, X_test = encoder.fit_transform(train["text"]), encoder.transform(test["text"])
    som = SOMClassifier((14, 14), metric="cosine", label_weight=0.6, random_state=0)
    for model in som, GLVQ(metric="cosine", prototypes_per_class=1, random_state=0):
        accuracy = model.fit(X_train, train["topic"]).score(X_test, test["topic"])
        yield f"{type(model).__name__}: {accuracy:.1%} accuracy on {len(test):,} test stories."
    figure.set_size_inches(11, 7.5)
    plots.class_pies(som, X_test, test["topic"], figure.add_subplot())


def read_stories(path: Path) -> pl.DataFrame:
    """Read a tab-separated file without a header as the columns "topic" and "text"."""
    stories = read_table(path, delimiter="\t", header_line=0)
    if stories.width != 2:
        raise NervuraError(
            f'"{path}" has {stories.width} tab-separated columns; expected a topic and a text.'
        )
    return pl.DataFrame({"topic": stories[:, 0], "text": stories[:, 1].fill_null("")})


def run_typewriter_demo(figure: Figure, data: Path) -> Iterator[str]:
    """Train on the first 80% of the recordings, and measure the error rates on the rest."""
    paths = list(filter(has_annotation, list_files(data, AUDIO_SUFFIXES)))
    if len(paths) < _MIN_RECORDINGS:
        raise NervuraError(
            f'"{data}" has {len(paths)} recordings with .txt or .lab files; '
            f"expected at least {_MIN_RECORDINGS}."
        )
    split = len(paths) * 4 // 5
    model, test_paths = train_typewriter(paths[:split]), paths[split:]
    yield f"Reference:  {read_transcript(test_paths[0]).strip() or test_paths[0].name}"
    yield f"Recognized: {model.transcribe(test_paths[0])}"
    for name, rate in evaluate_typewriter(model, test_paths).items():
        yield f"{name} on {len(test_paths)} test recordings: {rate:.1%}"
    figure.set_size_inches(9, 6)
    plots.utterance(model, model.recognize(test_paths[0]), figure.add_subplot())
