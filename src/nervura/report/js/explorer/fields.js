// The fields of a row, which the table displays and the CSV export writes.

import { getRowValue, payload, rows, unusualRows } from "nervura/explorer/payload.js";
import { getGrouping, getGroupName, getRowGroup } from "nervura/explorer/state.js";
import { formatNumber, formatPercentage, formatPreciseNumber } from "nervura/ui/format.js";

/**
 * @typedef {object} Field
 * @property {string} key The value of `sort` in the URL.
 * @property {string} header In a CSV file.
 * @property {string} [title] In the table, if it differs from `header`.
 * @property {boolean} [isNumeric]
 * @property {(row: number) => string | number | boolean | null} getValue
 * @property {(row: number) => string | number | null} [getSortValue] If it is not the value.
 * @property {(row: number) => string} [format] If the value is not displayed as it is.
 */

/** @param {number} row */
function getSortTimestamp(row) {
  return rows.timestamps?.[row] ?? null;
}

/** @type {Field} */
export const rowNumberField = {
  key: "row",
  header: "row",
  title: "Row",
  isNumeric: true,
  getValue: (row) => rows.rowNumbers[row],
};

/** @type {Field} */
export const nameField = {
  key: "name",
  header: rows.nameColumn?.name ?? "Name",
  getValue: (row) => rows.nameColumn?.values[row] ?? null,
  getSortValue: rows.nameColumn?.isDate ? getSortTimestamp : (row) => rows.names[row],
};

/** @type {Field} */
export const groupField = {
  key: "group",
  header: "group",
  title: "Group",
  getValue: (row) => (getRowGroup(row) < 0 ? null : getGroupName(getRowGroup(row))),
};

/** @type {Field} */
export const confidenceField = {
  key: "confidence",
  header: "group_confidence",
  title: "Confidence",
  isNumeric: true,
  getValue: (row) => (getRowGroup(row) < 0 ? null : getGrouping().rowConfidences[row]),
  format: (row) => formatPercentage(getGrouping().rowConfidences[row] ?? Number.NaN),
};

/** @type {Field} */
export const scoreField = {
  key: "score",
  header: "anomaly_score",
  title: "Anomaly score",
  isNumeric: true,
  getValue: (row) => rows.anomalyScores[row],
  format: (row) => formatNumber(rows.anomalyScores[row]),
};

/** @type {Field[]} The results, in the order of rows.csv. */
export const resultFields = [
  { key: "unit", header: "unit", getValue: (row) => rows.units[row] },
  groupField,
  scoreField,
  { key: "unusual", header: "unusual", getValue: (row) => unusualRows.has(row) },
  { key: "reasons", header: "reasons", getValue: (row) => rows.reasons[row] ?? null },
];

/** @type {Field[]} */
export const identifierFields = rows.identifierColumns.map(({ name, values, isDate }, index) => ({
  key: `i${index}`,
  header: name,
  getValue: (row) => values[row],
  getSortValue: isDate ? getSortTimestamp : undefined,
}));

/** @type {Field[]} */
export const columnFields = payload.columns.map((column, index) => ({
  key: `c${index}`,
  header: column.name,
  isNumeric: column.kind === "numeric",
  getValue: (row) => getRowValue(column, row),
  getSortValue: column.kind === "numeric" ? (row) => column.values[row] : undefined,
  format(row) {
    const value = getRowValue(column, row);
    return typeof value === "string" ? value : formatPreciseNumber(value);
  },
}));
