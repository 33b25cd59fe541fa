"""The default search strategy, which bounds the cost of every prototype for every row."""

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import kernel
from nervura.search.bounds import Panel, get_panel, load_panel, score_block, subtract_missing_terms
from nervura.search.codebook import Codebook
from nervura.search.metrics import MANHATTAN
from nervura.search.refinement import refine_panel


class FullSearch:
    """A `SearchStrategy` for any metric and any number of nearest prototypes."""

    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook

    def __call__(self, X: Floats, units: Ints, costs: Floats) -> float:
        """Fill `units` and `costs`, and return a relative work of 1."""
        # A small panel keeps its scores in L1. A large one amortizes loading a large codebook.
        panel_rows = 12 if self.codebook.prototypes.size < 2**14 else 48
        _search_panels(X, self.codebook, get_panel(self.codebook, panel_rows), units, costs)
        return 1.0


@kernel
def _search_panels(X: Floats, codebook: Codebook, panel: Panel, units: Ints, costs: Floats) -> None:
    for start in range(0, len(X), len(panel.magnitudes)):
        chunk = slice(start, start + len(panel.magnitudes))
        has_missing_values = load_panel(X[chunk], codebook, panel)
        n_rows, is_manhattan = len(X[chunk]), codebook.metric == MANHATTAN
        for block in range(len(codebook.blocks.offsets)):
            score_block(codebook.blocks, block, panel.values, n_rows, is_manhattan, panel.scores)
            if has_missing_values:
                subtract_missing_terms(codebook, block, panel, n_rows)
        refine_panel(X[chunk], codebook, panel, units[chunk], costs[chunk])
