"""`nervura lab`."""

import contextlib
import webbrowser
from typing import Annotated

import typer

from nervura.cli.terminal import print_line


def run_lab(
    port: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=65535, help="The port. By default, any free one."),
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the URL without opening it.")
    ] = False,
) -> None:
    """Serve a local web page that animates the training of each network."""
    from nervura.lab.server import LabServer

    server = LabServer(port)
    print_line(f"The lab is at {server.url}", "bold")
    print_line("Press Ctrl-C to stop it.")
    if not no_browser:
        webbrowser.open(server.url)
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
