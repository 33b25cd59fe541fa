"""`nervura demo`."""

from pathlib import Path
from typing import Annotated

import typer

from nervura.cli.map import write_map
from nervura.cli.terminal import print_line, show_progress
from nervura.datasets import POVERTY
from nervura.demos import DEMOS, run_demo
from nervura.errors import NervuraError


def run_demo_command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The demo to run.")] = None,
    data_path: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="The demo's data, if it takes any.")
    ] = None,
    output_directory: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="The output directory.")
    ] = None,
) -> None:
    """Run a demo and write its figure, or list the demos."""
    if name is None:
        for demo_name, demo in DEMOS.items():
            usage = f"{demo_name} DATA" if demo.requires_data else demo_name
            print_line(f"{usage:16} {demo.description}")
        return
    if name not in DEMOS:
        raise NervuraError(f'NAME must be one of {", ".join(DEMOS)}, not "{name}".')
    if name == "poverty":
        from nervura.tabular.mapping.options import MapOptions

        print_line(f"nervura map {POVERTY} --groups 5", "dim")
        write_map(str(POVERTY), MapOptions(group_count=5), output_directory)
        return
    with show_progress() as on_progress:
        on_progress(DEMOS[name].description, 0.3)
        lines, figure_path = run_demo(name, data_path, output_directory or Path())
    for line in lines:
        print_line(line)
    print_line(f"Open {figure_path}", "bold")
