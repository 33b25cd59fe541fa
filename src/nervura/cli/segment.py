"""`nervura segment`."""

from pathlib import Path
from typing import Annotated

import typer

from nervura.cli import options
from nervura.cli.paths import require_not_input
from nervura.cli.terminal import print_line, show_progress

_OVERLAY_OPACITY = 0.4


def run_segment(
    image_path: Annotated[Path, typer.Argument(metavar="IMAGE", help="A gray or color image.")],
    segments: Annotated[
        int | None, typer.Option(metavar="K", help="The number of segments. By default, 2 to 6.")
    ] = None,
    output_path: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="FILE", help="The label PNG. By default, IMAGE-segments.png."
        ),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Segment an image by texture and color, and write an indexed PNG and an overlay."""
    import numpy as np
    from PIL import Image

    from nervura.applications.segmentation import segment
    from nervura.colors import get_group_colors
    from nervura.io.atomic_write import write_atomically
    from nervura.io.images import make_png_output, read_image

    output_path = output_path or Path(f"{image_path.stem}-segments.png")
    overlay_path = output_path.with_name(f"{output_path.stem}-overlay.png")
    for path in output_path, overlay_path:
        require_not_input(path, image_path)
    with show_progress() as on_progress:
        on_progress("Segmenting", 0.3)
        pixels = read_image(image_path)
        labels = segment(pixels, segments, random_state=seed).labels
    fractions = np.bincount(labels.ravel()) / labels.size
    indexed = Image.fromarray(labels)
    indexed.putpalette(bytes.fromhex("".join(get_group_colors(len(fractions))).replace("#", "")))
    original = Image.fromarray((255 * pixels).astype(np.uint8))
    overlay = Image.blend(original, indexed.convert("RGB"), _OVERLAY_OPACITY)
    write_atomically(
        [make_png_output(indexed, output_path), make_png_output(overlay, overlay_path)]
    )
    print_line(f"Segments: {', '.join(f'{fraction:.0%}' for fraction in fractions)} of the image.")
    print_line(f"Wrote {output_path} and {overlay_path}", "bold")
