import numpy as np
import pytest
from matplotlib.path import Path

from nervura import Grammar
from nervura.syntactic.chromosomes import CLASSIC, KINDS, classify_chromosomes, draw_chromosome
from nervura.syntactic.outlines import draw_strokes, trace_outline

ARM_LENGTHS = {"median": (6, 6), "submedian": (4, 9), "acrocentric": (2, 11)}


def make_outline_string(kind):
    sides = ["b" * length for length in ARM_LENGTHS[kind]]
    return "".join(f"c{side}a{side}d{side}a{side}" for side in sides)


@pytest.mark.parametrize("kind", KINDS)
def test_outline_matches_classic_grammar_and_only_its_own_kind(kind):
    string = make_outline_string(kind)
    assert Grammar.from_text(CLASSIC).accepts(string)
    matching_kinds = [
        name for name in KINDS if Grammar.from_text(KINDS[name]).distance(string, closed=True) == 0
    ]
    assert matching_kinds == [kind]


@pytest.mark.parametrize("kind", KINDS)
def test_rasterized_outline_is_traced_and_classified(kind):
    pixels = np.indices((300, 300)).reshape(2, -1).T / 10 - 15
    outline = draw_strokes(make_outline_string(kind)).reshape(-1, 2)
    image = Path(outline - outline.mean(axis=0)).contains_points(pixels).reshape(300, 300)
    assert "cadacada" in 2 * trace_outline(image).replace("b", "")
    assert classify_chromosomes([image, ~image * 255]).tolist() == [kind, kind]


def test_noisy_rotated_images_are_classified():
    kinds = list(KINDS) * 40
    images = [
        draw_chromosome(kind, jitter=2, random_state=1000 + i) for i, kind in enumerate(kinds)
    ]
    assert np.mean(classify_chromosomes(images) == kinds) >= 0.95
