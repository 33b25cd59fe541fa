"""The demos of `nervura demo`.

The demo NAME is a generator function ``run_NAME_demo(figure[, data])`` that draws on `figure` and
yields lines of text. An animated demo also yields its frames as images. This module imports none
of them, so that listing the demos is fast.
"""

import importlib
import warnings
from pathlib import Path
from typing import NamedTuple

from nervura.errors import NervuraError, NervuraWarning


class Demo(NamedTuple):
    """An entry in the catalog of demos."""

    module: str  # Empty for a demo that the command line runs as another command.
    description: str
    data_description: str = ""  # The data that it accepts, and where that is published.
    requires_data: bool = False


_UCI = "from the UCI Machine Learning Repository"
DEMOS = {
    "poverty": Demo("", "A map of the world's countries by 16 indicators"),
    "basketball": Demo("textbook", "A perceptron classifies players by height and weight"),
    "dice": Demo("textbook", "Three dice are linearly separable only after squaring"),
    "coins": Demo("textbook", "A Madaline solves a two-coin problem that a perceptron cannot"),
    "xor": Demo("textbook", "XOR with fixed weights and with backpropagation"),
    "regions": Demo("textbook", "Three layers of threshold units recognize any polygons"),
    "chromosome": Demo("textbook", "A grammar classifies chromosomes by their outlines"),
    "memory": Demo("textbook", "A Hopfield network recalls corrupted letters"),
    "handwriting": Demo(
        "images",
        "A perceptron distinguishes A from B",
        "a directory with a subdirectory of images for each of two classes, or binaryalphadigs.mat",
    ),
    "textures": Demo("images", "Segmentation of brick, grass and gravel"),
    "compression": Demo("images", "A photograph quantized to 16 colors", "an image"),
    "arm": Demo("simulations", "A simulated arm learns its inverse kinematics"),
    "brain": Demo("simulations", "A tonotopic map, orientation pinwheels and an activity bump"),
    "water": Demo(
        "public_data", "Fault detection in a water plant", f"water-treatment.data, {_UCI}", True
    ),
    "radar": Demo(
        "public_data", "Classification of ionosphere echoes", f"ionosphere.data, {_UCI}", True
    ),
    "documents": Demo(
        "public_data",
        "A map of news stories",
        "a directory with r8-train-all-terms.txt and r8-test-all-terms.txt, "
        "Ana Cardoso-Cachopo's preparation of Reuters-21578",
        True,
    ),
    "typewriter": Demo(
        "public_data",
        "The phonetic typewriter",
        "a directory of .wav files, each with a .lab file of phones, "
        "such as CMU ARCTIC from festvox.org",
        True,
    ),
}


def run_demo(name: str, data: Path | None, output_directory: Path) -> tuple[list[str], Path]:
    """Run the demo `name`, and return its lines of text and the path of its PNG or GIF file."""
    from nervura.demos.animation import save_animation
    from nervura.plots.figure_files import create_figure, save_figure

    demo, figure = DEMOS[name], create_figure(13, 4.6)
    if (demo.requires_data and not data) or (data and not demo.data_description):
        raise NervuraError(f"The {name} demo takes {demo.data_description or 'no data'}.")
    demo_function = getattr(
        importlib.import_module(f"{__name__}.{demo.module}"), f"run_{name}_demo"
    )
    with warnings.catch_warnings(action="ignore", category=NervuraWarning):
        outputs = list(
            demo_function(figure, data) if demo.data_description else demo_function(figure)
        )
    if frames := [output for output in outputs if not isinstance(output, str)]:
        save_animation(frames, path := output_directory / f"{name}.gif")
    else:
        save_figure(figure, path := output_directory / f"{name}.png")
    return [output for output in outputs if isinstance(output, str)], path
