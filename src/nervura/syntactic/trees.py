"""Parse trees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class LayoutNode(NamedTuple):
    """A node of a parse tree with its drawing coordinates.

    Parameters
    ----------
    label : str
        The node's symbol.
    is_terminal : bool
        Whether the symbol is a terminal.
    parent : int
        Index of the parent in the layout, or -1 for the root.
    depth : int
        Distance from the root.
    x : float
        Horizontal coordinate. Adjacent leaves are 1 apart.
    """

    label: str
    is_terminal: bool
    parent: int
    depth: int
    x: float


@dataclass(eq=False, repr=False)
class Tree:
    """A parse tree, which prints in NLTK's bracketed notation.

    No method is recursive, so the depth is not bound by Python's recursion limit.

    Parameters
    ----------
    label : str
        The nonterminal at the root.
    children : list of Tree or str, default=[]
        Subtrees and terminals, from left to right.
    """

    label: str
    children: list[Tree | str] = field(default_factory=list)

    def walk(self) -> Iterator[tuple[int, Tree | str]]:
        """Traverse the tree in preorder.

        Yields
        ------
        depth : int
            Distance of the node from the root.
        node : Tree or str
            A subtree or a terminal.
        """
        stack: list[tuple[int, Tree | str]] = [(0, self)]
        while stack:
            depth, node = stack.pop()
            yield depth, node
            if isinstance(node, Tree):
                stack += [(depth + 1, child) for child in reversed(node.children)]

    def leaves(self) -> list[str]:
        """Return the terminals, as `nltk.Tree.leaves` does.

        Returns
        -------
        list of str
            The terminals, from left to right.
        """
        return [node for _, node in self.walk() if isinstance(node, str)]

    def compute_layout(self) -> list[LayoutNode]:
        """Compute drawing coordinates, with each parent centered over its leaves.

        Returns
        -------
        list of LayoutNode
            The nodes, in preorder.
        """
        nodes: list[LayoutNode] = []
        parent_by_depth, leaf_count = [-1], 0
        for depth, node in self.walk():
            label = node if isinstance(node, str) else node.label
            parent = parent_by_depth[depth]
            nodes.append(LayoutNode(label, isinstance(node, str), parent, depth, leaf_count))
            parent_by_depth[depth + 1 :] = [len(nodes) - 1]
            leaf_count += isinstance(node, str) or not node.children
        last_leaf_x = [node.x for node in nodes]
        for i in range(len(nodes) - 1, 0, -1):
            last_leaf_x[nodes[i].parent] = max(last_leaf_x[nodes[i].parent], last_leaf_x[i])
        return [
            node._replace(x=(node.x + last_x) / 2)
            for node, last_x in zip(nodes, last_leaf_x, strict=True)
        ]

    def __repr__(self) -> str:
        parts, open_bracket_count = [], 0
        for depth, node in self.walk():
            parts.append(")" * (open_bracket_count - depth))
            parts.append(f" ({node.label}" if isinstance(node, Tree) else f" {node}")
            open_bracket_count = depth + isinstance(node, Tree)
        return ("".join(parts) + ")" * open_bracket_count)[1:]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and repr(self) == repr(other)
