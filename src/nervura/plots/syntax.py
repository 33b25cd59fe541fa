"""Plots of parse trees and of outlines encoded as strings of strokes."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nervura.colors import CATEGORICAL_PALETTE
from nervura.plots.style import (
    ACCENT_COLOR,
    CENTERED,
    FOREGROUND_COLOR,
    add_legend,
    escape_mathtext,
    get_or_create_axes,
)
from nervura.syntactic.outlines import draw_strokes
from nervura.syntactic.trees import Tree

STROKE_LABELS = ("a: cap", "b: side", "c: cup", "d: notch")
STROKE_COLORS = {
    "a": CATEGORICAL_PALETTE[1],
    "b": CATEGORICAL_PALETTE[0],
    "c": CATEGORICAL_PALETTE[2],
    "d": CATEGORICAL_PALETTE[4],
}


def tree(parsed: Tree, ax: Axes | None = None) -> Axes:
    """Draw a parse tree, with its terminals aligned at the bottom.

    Parameters
    ----------
    parsed : Tree
        A tree from `Grammar.parse`.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    ax, nodes = get_or_create_axes(ax), parsed.compute_layout()
    max_x, max_depth = max(node.x for node in nodes), max(node.depth for node in nodes)
    font_size = max(5, min(12, 400 / max(1, len(parsed.leaves()))))
    positions = [(node.x, max_depth if node.is_terminal else node.depth) for node in nodes]
    edges = [
        [positions[node.parent], (node.x, node.depth), position]
        for node, position in zip(nodes[1:], positions[1:], strict=True)
    ]
    ax.add_collection(LineCollection(edges, colors=FOREGROUND_COLOR, linewidths=0.5, alpha=0.6))
    style = {"size": font_size, "bbox": {"color": "white", "pad": 1}, **CENTERED}
    for node, position in zip(nodes, positions, strict=True):
        color = ACCENT_COLOR if node.is_terminal else FOREGROUND_COLOR
        ax.text(*position, escape_mathtext(node.label), color=color, **style)
    ax.set(title="The tree", xlim=(-1, max_x + 1), ylim=(max_depth + 0.5, -0.5))
    ax.set_axis_off()
    return ax


def outline(string: str, ax: Axes | None = None) -> Axes:
    """Draw a string of strokes as a closed outline.

    Parameters
    ----------
    string : str
        The strokes, each one of "a", "b", "c" and "d".
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    ax, curves = get_or_create_axes(ax), list(draw_strokes(string))
    colors = [STROKE_COLORS[stroke] for stroke in string]
    ax.add_collection(LineCollection(curves, colors=colors, linewidths=4))
    add_legend(ax, STROKE_COLORS.values(), STROKE_LABELS)
    ax.autoscale()
    ax.set(title="The outline", aspect="equal")
    ax.set_axis_off()
    return ax
