"""`nervura export`."""

from pathlib import Path
from typing import Annotated

import typer

from nervura.cli.paths import get_stem, resolve_model_file
from nervura.cli.terminal import print_line

_ONNX_SIGNATURE = rb"\x08.\x12\x07nervura"  # The protobuf fields ir_version and producer_name.


def run_export(
    model_path: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model file, or its directory.")
    ],
    output_path: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="The output file. By default, MODEL.onnx."),
    ] = None,
) -> None:
    """Export a model, including its scaling, as ONNX."""
    from nervura.io.atomic_write import FileType, OutputFile, write_atomically
    from nervura.serialization.model_file import load
    from nervura.serialization.onnx import to_onnx

    content = to_onnx(load(resolve_model_file(model_path))).SerializeToString()
    output_path = output_path or Path(f"{get_stem(model_path)}.onnx")
    output = OutputFile(
        output_path, FileType(_ONNX_SIGNATURE), lambda path: path.write_bytes(content)
    )
    write_atomically([output])
    print_line(f"Wrote {output_path}", "bold")
