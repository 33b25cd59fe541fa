"""Terminal output. Users' text is never interpreted as markup or as a control sequence."""

import contextlib
import re
import sys
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from nervura.cli.options import format_cli_option
from nervura.diagnostics import Diagnostic
from nervura.tabular.progress import ProgressCallback

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def print_line(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """Print `text` as one line, replacing control and unencodable characters."""
    console = Console(stderr=stderr, soft_wrap=True)
    encoded = _CONTROL_CHARACTERS.sub(" ", text).encode(console.encoding, "replace")
    console.print(Text(encoded.decode(console.encoding), style))


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    """Print each diagnostic, with its options formatted as flags."""
    for diagnostic in diagnostics:
        print_line(f"Note: {diagnostic.format(format_cli_option)}", "yellow")


def print_error(message: str) -> None:
    """Print `message` to standard error."""
    print_line(f"Error: {message}", "red", stderr=True)


@contextlib.contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Show a progress bar if standard error is a terminal, and a notice if a kernel compiles."""
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from nervura.kernels.compiler import notify_on_compile

    console = Console(stderr=True)

    def print_compilation_notice() -> None:
        console.print("Compiling for this processor. Later runs skip this.", style="dim")

    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not sys.stderr.isatty())
    with progress, notify_on_compile(print_compilation_notice):
        task = progress.add_task("Starting", total=1)
        yield lambda stage, fraction: progress.update(task, description=stage, completed=fraction)
