"""`nervura speech train`, `type` and `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nervura.cli import options
from nervura.cli.paths import get_stem
from nervura.cli.terminal import print_diagnostics, print_line, show_progress
from nervura.diagnostics import Diagnostic
from nervura.errors import NervuraError, collect_diagnostics
from nervura.tabular.formatting import format_count

if TYPE_CHECKING:
    from nervura.applications.speech.commands import CommandRecognizer
    from nervura.applications.speech.typewriter import Typewriter

ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model from `nervura speech train`.")
]
RecordingDirectory = Annotated[
    Path,
    typer.Argument(
        metavar="DIR", help="Recordings with .txt or .lab files, or named by their words."
    ),
]

app = typer.Typer(no_args_is_help=True, help="Train a speech recognizer, and transcribe with it.")


@app.command("train")
def run_speech_train(
    directory: RecordingDirectory,
    output_path: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="The model file. By default, DIR.nervura."),
    ] = None,
    classifier: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="mlp or glvq. By default, glvq only for single words."),
    ] = None,
    text_path: Annotated[
        Path | None,
        typer.Option("--text", metavar="FILE", help="More text for the language model."),
    ] = None,
    dictionary: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Lines of a word and its phones, instead of English."),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Train on recordings with transcripts or phone labels, or else on single words."""
    from nervura.applications.speech.commands import infer_word_label, train_command_recognizer
    from nervura.applications.speech.corpus import has_annotation
    from nervura.applications.speech.training import train_typewriter
    from nervura.io.atomic_write import require_replaceable
    from nervura.io.text import read_text
    from nervura.serialization.model_file import MODEL_FILE_TYPE, save

    output_path = output_path or Path(f"{get_stem(directory)}.nervura")
    require_replaceable(output_path, MODEL_FILE_TYPE)
    recordings = _list_recordings(directory)
    diagnostics: list[Diagnostic] = []
    with show_progress() as on_progress, collect_diagnostics(diagnostics):
        on_progress("Training", 0.3)
        if any(map(has_annotation, recordings)):
            text = read_text(text_path) if text_path else ""
            model = train_typewriter(recordings, classifier or "mlp", text, dictionary, seed)
            word_count = len(model.word_decoder.tokens) - 1 if model.word_decoder else 0
            phone_count = len(model.phone_decoder.tokens)
            vocabulary = (
                f"{format_count(phone_count, 'phone')} and {format_count(word_count, 'word')}"
            )
            save(model, output_path)
        else:
            words = [infer_word_label(path, directory) for path in recordings]
            vocabulary = format_count(len(set(words)), "word")
            save(
                train_command_recognizer(recordings, words, classifier or "glvq", seed), output_path
            )
    print_diagnostics(diagnostics)
    print_line(f"The model has {vocabulary}.")
    print_line(f"Wrote {output_path}", "bold")


@app.command("type")
def run_speech_type(
    model_path: ModelPath,
    recording: Annotated[Path, typer.Argument(metavar="WAV", help="A recording, at any rate.")],
    output_path: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="FILE", help="The trajectory plot. By default, WAV-path.png."
        ),
    ] = None,
) -> None:
    """Print a recording's phones, text and word times, or its single word."""
    from nervura.applications.speech.typewriter import Typewriter
    from nervura.plots.figure_files import create_figure, save_figure
    from nervura.plots.speech import utterance

    recognizer = _load_recognizer(model_path)
    if not isinstance(recognizer, Typewriter):
        print_line(recognizer.transcribe(recording))
        return
    with show_progress():
        transcription = recognizer.recognize(recording)
    print_line(f"Phones: {' '.join(transcription.phones)}")
    if transcription.words is not None:
        print_line(f"Text: {' '.join(transcription.words)}")
        for word, (start, end) in zip(transcription.words, transcription.word_times, strict=True):
            print_line(f"{start:8.2f} {end:8.2f}  {word}")
    output_path = output_path or Path(f"{recording.stem}-path.png")
    figure = create_figure(9, 6)
    utterance(recognizer, transcription, figure.add_subplot())
    save_figure(figure, output_path)
    print_line(f"Wrote {output_path}", "bold")


@app.command("evaluate")
def run_speech_evaluate(model_path: ModelPath, directory: RecordingDirectory) -> None:
    """Print a model's error rates on recordings that it was not trained on."""
    from nervura.applications.speech.commands import infer_word_label
    from nervura.applications.speech.corpus import has_annotation
    from nervura.applications.speech.evaluation import evaluate_typewriter
    from nervura.applications.speech.typewriter import Typewriter

    recognizer, recordings = _load_recognizer(model_path), _list_recordings(directory)
    with show_progress():
        if isinstance(recognizer, Typewriter):
            recordings = list(filter(has_annotation, recordings))
            rates = evaluate_typewriter(recognizer, recordings)
        else:
            is_error = [
                recognizer.transcribe(path) != infer_word_label(path, directory)
                for path in recordings
            ]
            rates = {"Word error rate": sum(is_error) / len(is_error)}
    if not rates:
        raise NervuraError(
            f'"{directory}" has nothing to compare with. Give each recording a .lab file of phones '
            "or, if the model has a vocabulary, a .txt transcript."
        )
    print_line(f"Evaluated {format_count(len(recordings), 'recording')}.")
    for name, rate in rates.items():
        print_line(f"{name}: {rate:.1%}")


def _list_recordings(directory: Path) -> list[Path]:
    from nervura.io.audio import AUDIO_SUFFIXES
    from nervura.io.directories import list_files

    if recordings := list_files(directory, AUDIO_SUFFIXES):
        return recordings
    raise NervuraError(f'"{directory}" is not a directory of recordings, such as .wav or .flac.')


def _load_recognizer(model_path: Path) -> Typewriter | CommandRecognizer:
    from nervura.applications.speech.commands import CommandRecognizer
    from nervura.applications.speech.typewriter import Typewriter
    from nervura.serialization.model_file import load

    if isinstance(recognizer := load(model_path), Typewriter | CommandRecognizer):
        return recognizer
    raise NervuraError(
        f'"{model_path}" is not a speech model. Pass one that `nervura speech train` wrote.'
    )
