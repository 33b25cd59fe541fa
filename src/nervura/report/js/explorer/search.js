// Row search by name, code, date, level or keyword, insensitive to case, diacritics and typography.

import { allRows, getRowValue, getTimestamp, payload, rows } from "nervura/explorer/payload.js";
import { formatDate } from "nervura/ui/format.js";

const RANK_COUNT = 5;

/** @type {string[][] | undefined} Built by the first search. */
let rowTexts;

/**
 * Convert `text` to lower case, strip its diacritics, and unify its quotes, dashes and whitespace.
 *
 * @param {string} text
 */
function normalizeText(text) {
  return text
    .replace(/[‘’‚‛ʻʼ′`´]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/\p{Dash}/gu, "-")
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * Return the normalized texts by which `row` can be found. The first is its name.
 *
 * @param {number} row
 */
function listRowTexts(row) {
  const timestamp = getTimestamp(row);
  const dates = Number.isNaN(timestamp)
    ? []
    : [formatDate(timestamp), new Date(timestamp * 1000).toISOString().slice(0, 10)];
  return [
    rows.nameColumn?.values[row] ?? rows.names[row],
    rows.names[row],
    ...rows.identifierColumns.map(({ values }) => values[row]),
    ...dates,
    ...payload.columns.map((column) => getRowValue(column, row)),
    rows.keywords?.[row],
  ]
    .filter((text) => typeof text === "string")
    .map(normalizeText);
}

/**
 * Return 0 for an equal name, 1 for another equal text, 2 for a name's prefix, 3 for a part of the
 * name, and otherwise 4.
 *
 * @param {string[]} texts
 * @param {string} query
 */
function rankMatch(texts, query) {
  const [name] = texts;
  return [
    name === query,
    texts.includes(query),
    name.startsWith(query),
    name.includes(query),
    true,
  ].indexOf(true);
}

/**
 * Return the rows that contain every term of `query`, best first and then in table order.
 *
 * @param {string} query
 */
export function searchRows(query) {
  rowTexts ??= allRows.map(listRowTexts);
  const normalizedQuery = normalizeText(query);
  const terms = normalizedQuery.split(" ");
  /** @type {number[][]} */
  const rowsByRank = Array.from({ length: RANK_COUNT }, () => []);
  for (const [row, texts] of rowTexts.entries()) {
    if (terms.every((term) => texts.some((text) => text.includes(term))))
      rowsByRank[rankMatch(texts, normalizedQuery)].push(row);
  }
  return rowsByRank.flat();
}
