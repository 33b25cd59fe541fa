// The embedded data, and accessors for its rows.

import { readEmbeddedJson } from "nervura/ui/dom.js";
import { formatNumber } from "nervura/ui/format.js";

/** @type {Payload} */
export const payload = readEmbeddedJson("#payload");

/** @type {Rows} */
export const rows = payload.rows ?? {
  rowNumbers: [],
  names: [],
  nameColumn: null,
  identifierColumns: [],
  weights: null,
  units: [],
  anomalyScores: [],
  unusualIndices: [],
  uncertainIndices: [],
  reasons: {},
  neighbors: [],
  keywords: null,
  timestamps: null,
};
export const { panel } = payload;
export const unusualRows = new Set(rows.unusualIndices);
export const uncertainRows = new Set(rows.uncertainIndices);
export const allUnits = [...payload.hitCounts.keys()];
export const allRows = [...rows.names.keys()];

/** The rows that have a unit and a date, in chronological order. */
export const datedRows = allRows
  .filter((row) => rows.units[row] >= 0 && !Number.isNaN(getTimestamp(row)))
  .sort((a, b) => getTimestamp(a) - getTimestamp(b));

/**
 * Return the row's date in seconds since the Unix epoch, or NaN if it has none.
 *
 * @param {number} row
 */
export function getTimestamp(row) {
  return rows.timestamps?.[row] ?? Number.NaN;
}

/**
 * Return the number of the table's rows that an embedded row represents.
 *
 * @param {number} row
 */
export function getRowWeight(row) {
  return rows.weights?.[row] ?? 1;
}

/**
 * Return the row's anomaly score as a multiple of the threshold.
 *
 * @param {number} row
 */
export function getScoreRatio(row) {
  return (rows.anomalyScores[row] ?? 0) / payload.anomalyThreshold;
}

/**
 * Return the row's number, or the text of its level. Null if it is missing.
 *
 * @param {Column} column
 * @param {number} row
 */
export function getRowValue(column, row) {
  const value = column.values[row];
  if (column.kind === "categorical")
    return column.rareValues[row] ?? (value === null ? null : column.levelLabels[value]);
  return value === null ? null : (column.ordinalLabels[value - 1] ?? value);
}

/**
 * @param {Column} column
 * @param {number} row
 */
export function formatRowValue(column, row) {
  const value = getRowValue(column, row);
  return typeof value === "string" ? value : formatNumber(value);
}
