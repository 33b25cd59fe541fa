"""The command line. Each command imports the library when it runs, so that help starts quickly."""

import gc
import sys
from typing import Annotated

import typer

from nervura import __version__
from nervura.cli import speech
from nervura.cli.apply import run_apply
from nervura.cli.demo import run_demo_command
from nervura.cli.export import run_export
from nervura.cli.lab import run_lab
from nervura.cli.map import run_map
from nervura.cli.options import format_cli_option
from nervura.cli.parse import run_parse
from nervura.cli.segment import run_segment
from nervura.cli.terminal import print_error
from nervura.cli.train import run_train
from nervura.errors import NervuraError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command("map")(run_map)
app.command("train")(run_train)
app.command("apply")(run_apply)
app.command("export")(run_export)
app.command("parse")(run_parse)
app.add_typer(speech.app, name="speech")
app.command("segment")(run_segment)
app.command("lab")(run_lab)
app.command("demo")(run_demo_command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"nervura {__version__}")
        raise typer.Exit


@app.callback(help="Find the groups, look-alikes and unusual rows in a table.")
def _declare_global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Declare the options that precede a command's name."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: with status 2 for a usage error, and 1 for any other error."""
    try:
        sys.exit(app(arguments, prog_name="nervura", standalone_mode=False))
    except typer.TyperException as error:
        if message := error.format_message():
            print_error(f"{message} See nervura --help.")
        sys.exit(2)
    except NervuraError as error:
        print_error(error.format(format_cli_option))
    except OSError as error:
        subject = f'"{error.filename}"' if error.filename else "a file"
        print_error(
            f"Cannot access {subject}: {error.strerror or error}. "
            "Check the path, its permissions and the free disk space."
        )
    except MemoryError:
        print_error("There is not enough memory for this table. Use fewer rows or columns.")
    sys.exit(1)


def run() -> None:
    """Run `main` as the process entry point, with infrequent garbage collection."""
    gc.set_threshold(200_000)  # Imports create many objects and almost no garbage.
    try:
        main()
    finally:
        gc.freeze()  # Skips the collection at interpreter shutdown.
