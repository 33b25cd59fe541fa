// Export of embedded rows as CSV, with the current groups and their names.

import {
  columnFields,
  confidenceField,
  identifierFields,
  nameField,
  resultFields,
  rowNumberField,
} from "nervura/explorer/fields.js";
import { rows } from "nervura/explorer/payload.js";

/** @typedef {import("nervura/explorer/fields.js").Field} Field */

/** Without it, Excel decodes the file in the system's code page. */
const BYTE_ORDER_MARK = "\ufeff";
const FORMULA_PREFIX = /^(\s*[=+\-@]|[\t\r])/;
const NEGATIVE_NUMBER = /^-(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/**
 * Quote a string, with a leading apostrophe if a spreadsheet would evaluate it as a formula.
 *
 * @param {string | number | boolean | null} value
 */
function formatCsvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = NEGATIVE_NUMBER.test(value) ? value : value.replace(FORMULA_PREFIX, "'$1");
  return `"${text.replaceAll('"', '""')}"`;
}

/**
 * Return the headers. An input column with a result's name gets a suffix, as in rows.csv.
 *
 * @param {Field[]} fields
 * @param {Field[]} reservedFields
 */
function listHeaders(fields, reservedFields) {
  const takenHeaders = new Set(reservedFields.map(({ header }) => header));
  return fields.map((field) => {
    let candidate = field.header;
    while (!reservedFields.includes(field) && takenHeaders.has(candidate)) candidate += " (input)";
    takenHeaders.add(candidate);
    return candidate;
  });
}

/** @param {Iterable<number>} exportedRows */
export function exportRowsAsCsv(exportedRows) {
  const leadingFields = [rows.nameColumn ? nameField : rowNumberField, ...resultFields];
  const trailingFields = [confidenceField, ...(rows.nameColumn ? [rowNumberField] : [])];
  const fields = [...leadingFields, ...columnFields, ...identifierFields, ...trailingFields];
  const reservedFields = [rowNumberField, ...resultFields, confidenceField];
  const records = Array.from(exportedRows, (row) => fields.map(({ getValue }) => getValue(row)));
  const lines = [listHeaders(fields, reservedFields), ...records].map(
    (record) => `${record.map(formatCsvField).join(",")}\r\n`,
  );
  return new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" });
}
