// The world map, which has the same coloring, subset and focus as the main map.

import { createColoring, getColoringDependencies } from "nervura/explorer/colorings.js";
import { panel, rows } from "nervura/explorer/payload.js";
import { getFocus, isRowInScope, state, subscribeToState } from "nervura/explorer/state.js";
import { getSubset, getSubsetDependencies } from "nervura/explorer/subset.js";
import { findElements } from "nervura/ui/dom.js";

/** A country displays the first of its candidate rows that is in the subset. */
const countries = findElements("#world [data-candidate-rows]").map((shape) => ({
  shape,
  candidateRows: (shape.dataset.candidateRows ?? "").split(" ").map(Number),
}));

export function initializeWorldView() {
  subscribeToState(getColoringDependencies, renderColoring);
  subscribeToState(() => [getFocus(), state.groupCount, getSubsetDependencies()], renderFocus);
}

function renderColoring() {
  const { unitColors, getRowColor = (row) => unitColors[rows.units[row]] } = createColoring(
    state.coloringKey,
  );
  const subset = getSubset();
  for (const { shape, candidateRows } of countries) {
    const row = candidateRows.find((candidate) => subset.has(candidate));
    const color = row === undefined ? null : getRowColor(row);
    if (row === undefined) delete shape.dataset.row;
    else shape.dataset.row = String(row);
    shape.setAttribute("fill", color ?? "none");
    shape.classList.toggle("no-data", !color);
  }
}

/** Dim every country but the focused row's and its neighbors', or but those in the focused scope. */
function renderFocus() {
  const focus = getFocus();
  const neighbors = focus.row === null ? [] : rows.neighbors[focus.row];
  for (const { shape, candidateRows } of countries) {
    const isFocused = focus.row !== null && candidateRows.includes(focus.row);
    const isRelated =
      focus.row === null
        ? isRowInScope(Number(shape.dataset.row), focus)
        : panel !== null || neighbors.some((neighbor) => candidateRows.includes(neighbor));
    shape.classList.toggle("dimmed", !isRelated && !isFocused);
    shape.classList.toggle("highlighted", isFocused);
  }
}
