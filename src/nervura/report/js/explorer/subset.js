// The subset of rows that pass the column filters and belong to the selected period.

import { memoize } from "nervura/explorer/memoize.js";
import { allRows, panel, payload, rows } from "nervura/explorer/payload.js";
import { searchRows } from "nervura/explorer/search.js";
import { getActiveFilters, isRowInScope, state } from "nervura/explorer/state.js";
import { formatCount } from "nervura/ui/format.js";

/** Return the parts of the state that determine the subset. */
export function getSubsetDependencies() {
  return [getActiveFilters(), state.period];
}

export function isSubsetActive() {
  return getActiveFilters().length > 0 || state.period !== null;
}

/**
 * Bounds are inclusive, and a missing value passes no filter.
 *
 * @param {number} row
 * @param {Filter} filter
 */
function passesFilter(row, filter) {
  const value = payload.columns[filter.columnIndex].values[row];
  if (value === null) return false;
  if ("levels" in filter) return filter.levels.includes(value);
  return value >= (filter.minimum ?? value) && value <= (filter.maximum ?? value);
}

/** Return the set of rows in the subset, in table order. */
export const getSubset = memoize(getSubsetDependencies, () => {
  const filters = getActiveFilters();
  return new Set(
    allRows.filter(
      (row) =>
        (state.period === null || panel?.rowPeriods[row] === state.period) &&
        filters.every((filter) => passesFilter(row, filter)),
    ),
  );
});

/** Return the rows of the whole page that match the query, best first. */
export const getQueryMatches = memoize(
  () => state.query,
  () => searchRows(state.query),
);

export function hasQuery() {
  return state.query.trim() !== "";
}

/**
 * Return the rows of the subset that match the query or, without one, that are in `scope`.
 *
 * @param {MapSelection} scope
 */
export function findSelectedRows(scope) {
  const subset = getSubset();
  if (hasQuery()) return getQueryMatches().filter((row) => subset.has(row));
  return [...subset].filter((row) => isRowInScope(row, scope));
}

/**
 * Format a number of rows of the subset. It is an estimate if the page embeds only a sample.
 *
 * @param {number} count
 */
export function formatSubsetCount(count) {
  const isEstimate = count > 0 && rows.weights !== null && isSubsetActive();
  return isEstimate
    ? `about ${formatCount(Number(count.toPrecision(2)), "row")}`
    : formatCount(count, "row");
}
