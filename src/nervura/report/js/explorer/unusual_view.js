// The lists of unusual and of uncertain rows, which the template renders, limited to the subset.

import { rows } from "nervura/explorer/payload.js";
import { resetTabStop } from "nervura/explorer/row_links.js";
import { subscribeToState } from "nervura/explorer/state.js";
import { getSubset, getSubsetDependencies, isSubsetActive } from "nervura/explorer/subset.js";
import { findElements, getElement } from "nervura/ui/dom.js";
import { formatCount } from "nervura/ui/format.js";

export function initializeUnusualView() {
  subscribeToState(getSubsetDependencies, renderSubset);
}

function renderSubset() {
  const subset = getSubset();
  for (const item of findElements("#unusual .link-list :is(tbody tr, li)"))
    item.hidden = !subset.has(Number(getElement("[data-row]", item).dataset.row));
  for (const list of findElements("#unusual .link-list")) resetTabStop(list);
  const count = rows.unusualIndices.filter((row) => subset.has(row)).length;
  const isComplete = findElements("#unusual tbody tr:not([hidden])").length === count;
  const hint = isComplete ? "" : " Sort the table above by anomaly score to see them all.";
  getElement("#unusual-status").textContent =
    isSubsetActive() && rows.unusualIndices.length
      ? `${formatCount(count, rows.weights ? "listed unusual row" : "unusual row")} after filtering.${hint}`
      : "";
}
