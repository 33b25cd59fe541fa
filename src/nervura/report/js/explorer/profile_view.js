// The profile in the sidebar: the columns in which the focus differs most from the other rows.

import { payload } from "nervura/explorer/payload.js";
import {
  getGroupName,
  getPreviewedFocus,
  getUnitGroup,
  state,
  subscribeToState,
} from "nervura/explorer/state.js";
import { compareRow, compareScope } from "nervura/explorer/statistics.js";
import {
  formatSubsetCount,
  getSubsetDependencies,
  isSubsetActive,
} from "nervura/explorer/subset.js";
import { countScopeRows, countSubsetRows, getScopeBins } from "nervura/explorer/totals.js";
import { createElement, createTable, getElement } from "nervura/ui/dom.js";
import { formatPercentage } from "nervura/ui/format.js";

/** @typedef {import("nervura/explorer/statistics.js").Comparison} Comparison */

const MAX_COMPARISON_COUNT = 7;

export function initializeProfileView() {
  subscribeToState(
    () => [getPreviewedFocus(), getSubsetDependencies(), state.groupCount, state.groupNames],
    renderProfile,
  );
}

/** @param {ResolvedSelection} scope */
function describeScope(scope) {
  const { units, group } = scope;
  const rowCount = countScopeRows(scope);
  const rowText = formatSubsetCount(rowCount).replace(/^a/, "A");
  if (!units.length && group === null) {
    const subject = isSubsetActive() ? `${rowText} after filtering` : rowText;
    return `${subject}. Choose cells or a group to see how they differ from the rest.`;
  }
  const groupText =
    units.length === 1 && group === null ? `In “${getGroupName(getUnitGroup(units[0]))}”. ` : "";
  const percentage = formatPercentage(rowCount / (countSubsetRows() || 1));
  const whole = isSubsetActive() ? "the filtered rows" : "the table";
  return `${groupText}${rowText}, ${percentage} of ${whole}.${describeSuppression(scope)}`;
}

/**
 * Return a sentence if a page without rows omits a statistic of `scope`, and otherwise "".
 *
 * @param {ResolvedSelection} scope
 */
function describeSuppression(scope) {
  if (payload.rows) return "";
  const { totals, bins } = getScopeBins(scope);
  const occupiedBins = bins.filter((bin) => totals.rowCounts[bin] > 0);
  const isAnySuppressed = totals.columnTotals.some((column) =>
    occupiedBins.some((bin) =>
      "sums" in column ? column.sums[bin] === null : !column.levelCounts[bin].some(Boolean),
    ),
  );
  return isAnySuppressed
    ? ` Figures that could reveal fewer than ${payload.minDisclosedRows} rows are left out.`
    : "";
}

function renderProfile() {
  const focus = getPreviewedFocus();
  const { row } = focus;
  const comparisons = payload.columns
    .map((_, index) => (row === null ? compareScope(index, focus) : compareRow(index, row)))
    .filter(({ effectSize }) => !Number.isNaN(effectSize))
    .sort((a, b) => Math.abs(b.effectSize) - Math.abs(a.effectSize))
    .slice(0, MAX_COMPARISON_COUNT);
  const valueHeaders =
    row === null ? ["Mean here", payload.rows ? "The rest" : "All"] : ["Here", "Mean"];
  getElement("#profile").replaceChildren(
    row === null ? createElement("p", { class: "caption" }, describeScope(focus)) : "",
    comparisons.length ? createComparisonTable(comparisons, valueHeaders) : "",
  );
}

/**
 * @param {Comparison[]} comparisons
 * @param {string[]} valueHeaders
 */
function createComparisonTable(comparisons, valueHeaders) {
  const headerRow = createElement(
    "tr",
    {},
    createElement("th", {}, "Stands out in"),
    createElement("td"),
    ...valueHeaders.map((text) => createElement("th", { class: "numeric" }, text)),
  );
  const bodyRows = comparisons.map((comparison) =>
    createElement("tr", {}, ...createComparisonCells(comparison)),
  );
  return createTable(headerRow, bodyRows, "comparisons");
}

/** @param {Comparison} comparison */
export function createComparisonCells({ label, value, baseline, effectSize }) {
  const style = `--effect-size: ${Math.max(-1, Math.min(1, effectSize || 0))}`;
  return [
    createElement("td", {}, label),
    createElement("td", {}, createElement("span", { class: "effect-bar", style })),
    createElement("td", { class: "numeric" }, createElement("b", {}, value)),
    createElement("td", { class: "numeric muted" }, baseline),
  ];
}
