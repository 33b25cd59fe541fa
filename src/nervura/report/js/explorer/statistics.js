// Statistics of a column over some units, a group or one row.

import { formatRowValue, getRowWeight, payload } from "nervura/explorer/payload.js";
import { getGroupTotals, getScopeBins } from "nervura/explorer/totals.js";
import { formatNumber, formatPercentage } from "nervura/ui/format.js";

/**
 * A selection's value in one column, and the baseline that it is compared with.
 *
 * @typedef {object} Comparison
 * @property {string} label
 * @property {string} value
 * @property {string} baseline
 * @property {number} effectSize Half the difference of the two values' z-scores, or the difference
 *   in a level's frequency. NaN if either side has no values.
 */

/** @typedef {{ count: number, sum: number }} Sum */

/** @param {number[]} values */
export function sumValues(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/**
 * Return the index of the largest value. Ties go to the lowest index.
 *
 * @param {number[]} values
 */
export function findMaxIndex(values) {
  return values.indexOf(Math.max(...values));
}

/**
 * Transform `value` as the map's encoder does.
 *
 * @param {NumericColumn} column
 * @param {number} value
 */
export function computeZScore({ scale: { mean, standardDeviation, linearWidth } }, value) {
  return ((linearWidth ? Math.asinh(value / linearWidth) : value) - mean) / standardDeviation;
}

/**
 * Return each bin's count and sum of values or, for a category, of occurrences of `level`.
 * Both are 0 for a bin whose statistics are suppressed.
 *
 * @param {ColumnTotals} totals
 * @param {number} level
 * @returns {Sum[]}
 */
function listBinSums(totals, level) {
  if ("levelCounts" in totals)
    return totals.levelCounts.map((counts, bin) => ({
      count: totals.counts[bin],
      sum: counts[level],
    }));
  return totals.sums.map((sum, bin) => ({
    count: sum === null ? 0 : totals.counts[bin],
    sum: sum ?? 0,
  }));
}

/**
 * @param {Sum[]} binSums
 * @returns {Sum}
 */
function addSums(binSums) {
  return {
    count: sumValues(binSums.map(({ count }) => count)),
    sum: sumValues(binSums.map(({ sum }) => sum)),
  };
}

/** @param {Sum} total */
function computeMean({ count, sum }) {
  return count > 0 ? sum / count : Number.NaN;
}

/**
 * Return the mean of a column, or the frequency of `level`, in `scope` and in the other rows.
 *
 * A page without rows suppresses the sums of small units, so there the baseline is all rows.
 *
 * @param {number} columnIndex
 * @param {MapSelection} scope
 * @param {number} level
 */
function computeMeans(columnIndex, scope, level = 0) {
  const { totals, bins } = getScopeBins(scope);
  const binSums = listBinSums(totals.columnTotals[columnIndex], level);
  const selectedBins = new Set(bins);
  const baselineSums = payload.rows
    ? binSums.filter((_, bin) => !selectedBins.has(bin))
    : listBinSums(getGroupTotals().columnTotals[columnIndex], level);
  return [bins.map((bin) => binSums[bin]), baselineSums].map(addSums).map(computeMean);
}

/**
 * The bar is computed from the two displayed values, so it always points the way that they differ.
 *
 * @param {NumericColumn} column
 * @param {number} value
 * @param {number} baseline
 * @returns {Comparison}
 */
export function compareNumbers(column, value, baseline) {
  return {
    label: column.name,
    value: formatNumber(value),
    baseline: formatNumber(baseline),
    effectSize: (computeZScore(column, value) - computeZScore(column, baseline)) / 2,
  };
}

/**
 * @param {string} label
 * @param {number} frequency
 * @param {number} baseline
 * @returns {Comparison}
 */
export function compareFrequencies(label, frequency, baseline) {
  return {
    label,
    value: formatPercentage(frequency),
    baseline: formatPercentage(baseline),
    effectSize: frequency - baseline,
  };
}

/**
 * Compare `scope` with the other rows, by the mean or by the frequency of its most frequent level.
 *
 * @param {number} columnIndex
 * @param {MapSelection} scope
 */
export function compareScope(columnIndex, scope) {
  const column = payload.columns[columnIndex];
  if (column.kind === "numeric") {
    const [mean, baseline] = computeMeans(columnIndex, scope);
    return compareNumbers(column, mean, baseline);
  }
  const { totals, bins } = getScopeBins(scope);
  const { counts, levelCounts } = /** @type {LevelTotals} */ (totals.columnTotals[columnIndex]);
  const mode = findMaxIndex(
    column.levelLabels.map((_, level) => sumValues(bins.map((bin) => levelCounts[bin][level]))),
  );
  const [frequency, baseline] = computeMeans(columnIndex, scope, mode);
  const couldHideMode = bins.some(
    (bin) => !payload.rows && !levelCounts[bin][mode] && sumValues(levelCounts[bin]) < counts[bin],
  );
  const label = `${column.name}: ${column.levelLabels[mode]}`;
  return compareFrequencies(label, couldHideMode ? Number.NaN : frequency, baseline);
}

/**
 * Compare a row's number with the mean of the subset. A level has no effect size.
 *
 * @param {number} columnIndex
 * @param {number} row
 * @returns {Comparison}
 */
export function compareRow(columnIndex, row) {
  const column = payload.columns[columnIndex];
  const value = formatRowValue(column, row);
  if (column.kind === "categorical")
    return { label: column.name, value, baseline: "", effectSize: Number.NaN };
  const mean = computeMean(addSums(listBinSums(getGroupTotals().columnTotals[columnIndex], 0)));
  const comparison = compareNumbers(column, column.values[row] ?? Number.NaN, mean);
  // An ordinal's mean is on the scale 1 to k, so the value stays a number and the label names it.
  return column.ordinalLabels.length
    ? { ...comparison, label: `${column.name}: ${value}` }
    : comparison;
}

/**
 * Return the median of a column over `selectedRows`, by their weights. NaN if they have no values.
 *
 * @param {Column} column
 * @param {number[]} selectedRows
 */
export function computeMedian(column, selectedRows) {
  const entries = selectedRows
    .map((row) => ({ value: column.values[row] ?? Number.NaN, weight: getRowWeight(row) }))
    .filter(({ value }) => !Number.isNaN(value))
    .sort((a, b) => a.value - b.value);
  let remainingWeight = sumValues(entries.map(({ weight }) => weight)) / 2;
  for (const [index, { value, weight }] of entries.entries()) {
    remainingWeight -= weight;
    if (remainingWeight < 0) return value;
    if (remainingWeight === 0) return (value + entries[index + 1].value) / 2;
  }
  return Number.NaN;
}

/**
 * Return a column's mean, or the frequency of `level`, in `group` and in the whole subset.
 *
 * @param {number} columnIndex
 * @param {number} group
 * @param {number} level
 */
export function computeGroupMeans(columnIndex, group, level = 0) {
  const binSums = listBinSums(getGroupTotals().columnTotals[columnIndex], level);
  return [computeMean(binSums[group]), computeMean(addSums(binSums))];
}

/**
 * Return the distance between two rows in one column: in standard deviations, or 0 or 1 for levels.
 * NaN if either value is missing.
 *
 * @param {Column} column
 * @param {number} row
 * @param {number} otherRow
 */
export function computeColumnDistance(column, row, otherRow) {
  const [value, otherValue] = [column.values[row], column.values[otherRow]];
  if (value === null || otherValue === null) return Number.NaN;
  if (column.kind === "categorical") return Number(value !== otherValue);
  return Math.abs(computeZScore(column, value) - computeZScore(column, otherValue));
}
