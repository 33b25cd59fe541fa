"""Conversion of a grammar to rules with at most two symbols on the right-hand side.

Unit rules, empty rules and cycles are preserved, so the parse trees of the original grammar and
of the binarized grammar correspond one to one.
"""

from collections.abc import Sequence

import numpy as np

from nervura.errors import NervuraError
from nervura.kernels.arrays import Ints
from nervura.syntactic.notation import Rule, is_terminal

MAX_SYMBOLS = 5000
NO_INDEX = -1


class BinaryGrammar:
    """A binarized grammar whose symbols are integer indices.

    The start symbol has index 0. The original nonterminals precede the auxiliary symbols, which
    represent a suffix of a long rule or a terminal inside one, and never appear in a parse tree.

    Attributes
    ----------
    nonterminals : list of str
        Names of the original nonterminals.
    terminals : list of str
        Terminals, in order of first occurrence.
    terminal_indices : dict of str to int
        Index of each terminal in `terminals`.
    n_symbols : int
        Number of nonterminals, including the auxiliary ones.
    rules : ndarray of shape (n_rules, 4)
        Parent, left child, right child and index of the original rule. A missing child is
        `NO_INDEX`, as is the original rule of an auxiliary symbol.
    lexicon : ndarray of shape (n_lexical_rules, 3)
        Parent, terminal and index of the original rule.
    """

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        symbols = dict.fromkeys(
            [start, *(symbol for rule in rules for symbol in (rule.left, *rule.right))]
        )
        self.nonterminals = [symbol for symbol in symbols if not is_terminal(symbol)]
        self.terminals = [symbol[1:] for symbol in symbols if is_terminal(symbol)]
        self.terminal_indices = {terminal: i for i, terminal in enumerate(self.terminals)}
        self._symbol_indices: dict[object, int] = {
            name: i for i, name in enumerate(self.nonterminals)
        }
        self._rules: list[tuple[int, int, int, int]] = []
        self._lexicon: list[tuple[int, int, int]] = []
        for rule_index, rule in enumerate(rules):
            self._add_rule(self._symbol_indices[rule.left], rule.right, rule_index)
        self.n_symbols = len(self._symbol_indices)
        if self.n_symbols > MAX_SYMBOLS:
            raise NervuraError(
                f"The grammar has {self.n_symbols:,} symbols after binarization, which exceeds the "
                f"limit of {MAX_SYMBOLS:,}. Use fewer or shorter rules."
            )
        self.rules: Ints = np.array(self._rules, np.int64).reshape(-1, 4)
        self.lexicon: Ints = np.array(self._lexicon, np.int64).reshape(-1, 3)

    def _add_rule(self, parent: int, right: tuple[str, ...], original_index: int) -> None:
        if len(right) == 1 and is_terminal(right[0]):
            self._lexicon.append((parent, self.terminal_indices[right[0][1:]], original_index))
            return
        children = [self._intern_symbol(symbol) for symbol in right]
        while len(children) > 2:
            suffix = children.pop(-2), children.pop()
            if suffix not in self._symbol_indices:
                self._symbol_indices[suffix] = len(self._symbol_indices)
                self._rules.append((self._symbol_indices[suffix], *suffix, NO_INDEX))
            children.append(self._symbol_indices[suffix])
        left_child, right_child, *_ = *children, NO_INDEX, NO_INDEX
        self._rules.append((parent, left_child, right_child, original_index))

    def _intern_symbol(self, symbol: str) -> int:
        """Return the index of `symbol`. A terminal gets a preterminal on first use."""
        if symbol not in self._symbol_indices:
            self._symbol_indices[symbol] = len(self._symbol_indices)
            self._add_rule(self._symbol_indices[symbol], (symbol,), NO_INDEX)
        return self._symbol_indices[symbol]
