// The figures on the group cards, which are recomputed for the subset while a filter is active.

import { payload } from "nervura/explorer/payload.js";
import { createComparisonCells } from "nervura/explorer/profile_view.js";
import { getRowGroup, state, subscribeToState } from "nervura/explorer/state.js";
import {
  compareFrequencies,
  compareNumbers,
  computeGroupMeans,
  computeMedian,
} from "nervura/explorer/statistics.js";
import {
  formatSubsetCount,
  getSubset,
  getSubsetDependencies,
  isSubsetActive,
} from "nervura/explorer/subset.js";
import { countSubsetRows, getGroupTotals } from "nervura/explorer/totals.js";
import { createElement, findElements, getElement } from "nervura/ui/dom.js";
import { formatPercentage } from "nervura/ui/format.js";

/** The content that the template rendered, which describes the whole table. */
const originalContents = new Map(
  findElements(".card .size, .card [data-column]").map((element) => [
    element,
    [...element.childNodes],
  ]),
);

export function initializeCardFigures() {
  subscribeToState(() => [state.groupCount, getSubsetDependencies()], renderFigures);
}

function renderFigures() {
  const subset = getSubset();
  for (const link of findElements(".card [data-row]"))
    link.classList.toggle("dimmed", !subset.has(Number(link.dataset.row)));
  if (!isSubsetActive()) {
    for (const [element, children] of originalContents) element.replaceChildren(...children);
    return;
  }
  const cards = findElements(`.cards[data-group-count="${state.groupCount}"] .card`);
  for (const [group, card] of cards.entries()) {
    const rowCount = getGroupTotals().rowCounts[group];
    getElement(".size", card).replaceChildren(
      createElement("b", {}, formatSubsetCount(rowCount)),
      ` · ${formatPercentage(rowCount / (countSubsetRows() || 1))} of the filtered rows`,
    );
    for (const tableRow of findElements("[data-column]", card))
      tableRow.replaceChildren(...createComparisonCells(compareWithSubset(tableRow, group)));
  }
}

/**
 * Recompute one line of a card. Its values are dashes if the page does not embed its column.
 *
 * @param {HTMLElement} tableRow
 * @param {number} group
 */
function compareWithSubset({ dataset, firstElementChild }, group) {
  const label = firstElementChild?.textContent ?? "";
  const columnIndex = payload.columns.findIndex(({ name }) => name === dataset.column);
  const column = payload.columns[columnIndex];
  if (!column) return compareFrequencies(label, Number.NaN, Number.NaN);
  const [mean, overallMean] = computeGroupMeans(columnIndex, group, Number(dataset.level ?? 0));
  if (column.kind === "categorical") return compareFrequencies(label, mean, overallMean);
  if (column.isKeyword) return compareNumbers(column, mean, overallMean);
  const subsetRows = [...getSubset()];
  const groupRows = subsetRows.filter((row) => getRowGroup(row) === group);
  return compareNumbers(
    column,
    computeMedian(column, groupRows),
    computeMedian(column, subsetRows),
  );
}
