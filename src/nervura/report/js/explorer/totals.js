// Counts and sums by unit and by group: the embedded ones, or those of the rows in the subset.

import { memoize } from "nervura/explorer/memoize.js";
import { allUnits, getRowWeight, payload, rows } from "nervura/explorer/payload.js";
import { getGrouping, state } from "nervura/explorer/state.js";
import { getSubset, getSubsetDependencies, isSubsetActive } from "nervura/explorer/subset.js";

/**
 * Sum a value over the subset by bin, skipping missing values and bin -1.
 *
 * @param {number[]} rowBins
 * @param {number} binCount
 * @param {(row: number) => number | null} getValue
 * @returns {{ counts: number[], sums: number[] }}
 */
function sumByBin(rowBins, binCount, getValue) {
  const [counts, sums] = [Array(binCount).fill(0), Array(binCount).fill(0)];
  for (const row of getSubset()) {
    const [bin, value] = [rowBins[row], getValue(row)];
    if (bin < 0 || value === null) continue;
    counts[bin] += getRowWeight(row);
    sums[bin] += getRowWeight(row) * value;
  }
  return { counts, sums };
}

/**
 * @param {number[]} rowBins
 * @param {number} binCount
 * @param {CategoricalColumn} column
 */
function countLevelsByBin(rowBins, binCount, { levelLabels, values }) {
  const levelCounts = Array.from({ length: binCount }, () => levelLabels.map(() => 0));
  for (const row of getSubset()) {
    const [bin, level] = [rowBins[row], values[row]];
    if (bin >= 0 && level !== null) levelCounts[bin][level] += getRowWeight(row);
  }
  return { counts: sumByBin(rowBins, binCount, (row) => values[row]).counts, levelCounts };
}

/**
 * @param {number[]} rowBins
 * @param {number} binCount
 * @returns {Totals}
 */
function computeTotals(rowBins, binCount) {
  return {
    rowCounts: sumByBin(rowBins, binCount, () => 1).counts,
    columnTotals: payload.columns.map((column) =>
      column.kind === "numeric"
        ? sumByBin(rowBins, binCount, (row) => column.values[row])
        : countLevelsByBin(rowBins, binCount, column),
    ),
  };
}

/** @type {() => Totals} */
export const getUnitTotals = memoize(getSubsetDependencies, () =>
  isSubsetActive()
    ? computeTotals(rows.units, allUnits.length)
    : { rowCounts: payload.hitCounts, columnTotals: payload.columns },
);

/** @type {() => Totals} */
export const getGroupTotals = memoize(
  () => [getSubsetDependencies(), state.groupCount],
  () =>
    isSubsetActive() ? computeTotals(getGrouping().rowGroups, state.groupCount) : getGrouping(),
);

/** Return the number of the table's rows in the subset, including those that have no unit. */
export const countSubsetRows = memoize(getSubsetDependencies, () =>
  isSubsetActive()
    ? [...getSubset()].reduce((sum, row) => sum + getRowWeight(row), 0)
    : payload.rowCount,
);

/** Return each unit's mean anomaly score, or null if it has no rows. */
export function getMeanAnomalyScores() {
  if (!isSubsetActive()) return payload.meanAnomalyScores;
  const { counts, sums } = sumByBin(rows.units, allUnits.length, (row) => rows.anomalyScores[row]);
  return allUnits.map((unit) => (counts[unit] ? sums[unit] / counts[unit] : null));
}

/**
 * Return the totals that cover `scope`, and its bins in them.
 *
 * @param {MapSelection} scope
 */
export function getScopeBins({ units, group }) {
  return group === null
    ? { totals: getUnitTotals(), bins: units }
    : { totals: getGroupTotals(), bins: [group] };
}

/**
 * Return the number of the subset's rows in `scope`. An empty scope contains all of them.
 *
 * @param {MapSelection} scope
 */
export function countScopeRows(scope) {
  const { totals, bins } = getScopeBins(scope);
  if (!bins.length) return countSubsetRows();
  return bins.reduce((sum, bin) => sum + totals.rowCounts[bin], 0);
}
