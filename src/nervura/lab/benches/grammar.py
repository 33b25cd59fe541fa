"""The bench for parsing and error correction with a context-free grammar."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np

from nervura.errors import NervuraError
from nervura.lab import scenes
from nervura.lab.bench import Bench
from nervura.lab.controls import Settings, TextField
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Panel, Scene
from nervura.lab.snippets import FunctionCall
from nervura.syntactic.chromosomes import CLASSIC
from nervura.syntactic.grammar import Grammar
from nervura.syntactic.outlines import STROKES, draw_strokes
from nervura.syntactic.trees import Tree

MAX_EDIT_DISTANCE = 100
MAX_NODE_COUNT = 1500

_PORTUGUESE_EDIT_NAMES = {"substitute": "trocar", "insert": "inserir", "delete": "apagar"}
_STROKE_COLORS = dict(zip("bacxd", scenes.CLASS_COLORS, strict=False))


class GrammarBench(Bench):
    """The parse tree of a string or, if it is not in the language, of the nearest one that is."""

    name = "grammar"
    title = LocalizedText("Grammar", "Gramática")
    description = LocalizedText(
        "The string traces a chromosome's outline: a is a cap, b a side, c a cup and d a notch. "
        "Delete a b to see the minimal correction. The rules make an arm's two sides equal.",
        "A cadeia contorna um cromossomo: a é uma ponta, b um lado, c uma concavidade e d um vão. "
        "Apague um b e veja a menor correção. As regras mantêm iguais os dois lados de cada braço.",
    )
    controls = (
        TextField(
            "rules", LocalizedText("Rules", "Regras"), CLASSIC.strip(), max_length=600, line_count=9
        ),
        TextField(
            "string",
            LocalizedText("String", "Cadeia"),
            "cbbbabbbbdbbbbabbbcbbbabbbbdbbbbabbb",
            max_length=100,
        ),
    )

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        return {"model": FunctionCall(Grammar.from_text, settings["rules"])}

    @override
    def format_statements(self) -> list[str]:
        return [f"nearest = model.correct({self.settings['string']!r})"]

    @override
    def render_scene(self) -> Scene:
        grammar, string = self.variables["model"], self.settings["string"]
        if grammar.distance(string) > MAX_EDIT_DISTANCE:
            raise NervuraError(
                f"string is more than {MAX_EDIT_DISTANCE} edits from the language, which is the "
                "lab's limit. Change the string or the rules."
            )
        correction = grammar.correct(string)
        panels = [_render_tree(grammar.parse(correction.string) or correction.tree)]
        if correction.string and set(correction.string) <= set(STROKES):
            panels.append(_render_outline(correction.string))
        return Scene(panels, _describe_correction(correction.string, correction.edits))


def _render_tree(tree: Tree) -> Panel:
    """Draw `tree` with all terminals on the bottom line."""
    nodes = tree.compute_layout()
    if len(nodes) > MAX_NODE_COUNT:
        raise NervuraError(
            f"The parse tree has {len(nodes):,} nodes, and the lab draws at most "
            f"{MAX_NODE_COUNT:,}. Shorten the string, or simplify the rules."
        )
    max_depth = max(node.depth for node in nodes)
    positions = np.array([(node.x, -node.depth) for node in nodes], float)
    label_positions = positions.copy()
    label_positions[[node.is_terminal for node in nodes], 1] = -max_depth
    parent_positions = positions[[node.parent for node in nodes]]
    # Each node but the root has two segments: from its parent, and then down to its label.
    endpoints = np.stack([parent_positions, positions, positions, label_positions], axis=1)[1:]
    colors = ["alert" if node.is_terminal else "text" for node in nodes]
    layers = [
        scenes.make_segments(endpoints, "muted", 0.7),
        scenes.make_labels(label_positions, [node.label for node in nodes], colors),
    ]
    bounds = -1, -max_depth - 0.6, float(positions[:, 0].max()) + 1, 0.6
    title = LocalizedText("Parse tree", "Árvore de derivação")
    return Panel(title, layers, bounds=bounds, is_wide=True)


def _render_outline(string: str) -> Panel:
    """Draw the stroke of each symbol, with the whole outline centered and scaled to the panel."""
    strokes = draw_strokes(string, 6)
    strokes -= (strokes.min(axis=(0, 1)) + strokes.max(axis=(0, 1))) / 2
    strokes *= 0.9 / (np.abs(strokes).max() or 1)
    layers = [
        scenes.make_polyline(points, _STROKE_COLORS[symbol], 4)
        for points, symbol in zip(strokes, string, strict=True)
    ]
    return Panel(LocalizedText("Outline", "Contorno"), layers)


def _describe_correction(nearest_string: str, edits: Sequence[Any]) -> list[LocalizedText]:
    if not edits:
        return [LocalizedText("The string is in the language.", "A cadeia pertence à linguagem.")]
    notes = [
        LocalizedText(
            f"The nearest string is {nearest_string}", f"A cadeia mais próxima é {nearest_string}"
        )
    ]
    for kind, position, old_symbol, new_symbol, _ in edits:
        symbols = " → ".join(filter(None, (old_symbol, new_symbol)))
        notes.append(
            LocalizedText(
                f"{position + 1}: {kind} {symbols}",
                f"{position + 1}: {_PORTUGUESE_EDIT_NAMES[kind]} {symbols}",
            )
        )
    return notes
