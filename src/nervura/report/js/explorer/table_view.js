// The sortable table of the selected rows, one page at a time.

import {
  columnFields,
  confidenceField,
  groupField,
  identifierFields,
  nameField,
  rowNumberField,
  scoreField,
} from "nervura/explorer/fields.js";
import { memoize } from "nervura/explorer/memoize.js";
import { rows } from "nervura/explorer/payload.js";
import { createRowLink, markSelectedLink, renderLinkList } from "nervura/explorer/row_links.js";
import { getScope, state, subscribeToState, updateState } from "nervura/explorer/state.js";
import { findSelectedRows, getSubsetDependencies, hasQuery } from "nervura/explorer/subset.js";
import { createElement, findElements, getElement } from "nervura/ui/dom.js";
import { formatCount, formatNumber } from "nervura/ui/format.js";

/** @typedef {import("nervura/explorer/fields.js").Field} Field */

const PAGE_LENGTH = 50;
const collator = new Intl.Collator("en", { numeric: true });
const fields = [
  nameField,
  groupField,
  ...identifierFields,
  ...columnFields,
  scoreField,
  confidenceField,
  rowNumberField,
];

let pageIndex = 0;

function getTableDependencies() {
  const { query, sortOrder, groupCount, groupNames } = state;
  return [getScope(), getSubsetDependencies(), query, sortOrder, groupCount, groupNames];
}

/** Return the table's rows on all pages. Missing values sort last in both directions. */
export const getTableRows = memoize(getTableDependencies, () => {
  const selectedRows = findSelectedRows(state);
  const field = fields.find(({ key }) => key === state.sortOrder?.key);
  if (!field) return selectedRows;
  const getSortValue = field.getSortValue ?? field.getValue;
  const sign = state.sortOrder?.isDescending ? -1 : 1;
  return selectedRows.sort((row, otherRow) => {
    const [a, b] = [getSortValue(row), getSortValue(otherRow)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "string" ? collator.compare(a, String(b)) : Number(a) - Number(b));
  });
});

export function initializeTableView() {
  const table = getElement("#row-table");
  // Fixed widths keep a header under the pointer when sorting brings longer values into view.
  const widths = fields.map(estimateWidth);
  table.style.width = `max(100%, ${widths.reduce((sum, width) => sum + width)}ch)`;
  getElement("thead tr", table).append(
    ...fields.map((field, index) => createHeader(field, widths[index])),
  );
  getElement("#previous-page").addEventListener("click", () => renderPage(pageIndex - 1));
  getElement("#next-page").addEventListener("click", () => renderPage(pageIndex + 1));
  subscribeToState(getTableDependencies, () => renderPage(0));
  subscribeToState(
    () => state.row,
    () => markSelectedLink(table),
  );
}

/**
 * @param {Field} field
 * @param {number} row
 */
function formatField({ format, getValue }, row) {
  return format?.(row) ?? String(getValue(row) ?? "–");
}

/**
 * Return a column's width in characters, from its title and its first values.
 *
 * @param {Field} field
 */
function estimateWidth(field) {
  if (field === groupField) return 24;
  // A name has a swatch before it, and can have a badge after it.
  if (field === nameField)
    return (
      12 + Math.min(18, Math.max(...rows.names.slice(-PAGE_LENGTH).map(({ length }) => length)))
    );
  const valueLengths = rows.names
    .slice(0, PAGE_LENGTH)
    .map((_, row) => formatField(field, row).length);
  const titleLength = Math.min(14, (field.title ?? field.header).length);
  return 4 + Math.min(24, Math.max(6, titleLength, ...valueLengths));
}

/**
 * Clicks cycle through ascending order, descending order and the original order.
 *
 * @param {Field} field
 * @param {number} width
 */
function createHeader({ key, title, header, isNumeric }, width) {
  const button = createElement("button", { title: title ?? header }, title ?? header);
  button.addEventListener("click", () => {
    const isSorted = state.sortOrder?.key === key;
    const isReset = isSorted && state.sortOrder?.isDescending;
    updateState({ sortOrder: isReset ? null : { key, isDescending: isSorted } });
  });
  const attributes = { "data-key": key, class: isNumeric ? "numeric" : "", scope: "col" };
  return createElement("th", { ...attributes, style: `width: ${width}ch` }, button);
}

/** @param {number} row */
function createBodyRow(row) {
  const cells = fields.map((field) => {
    const text = field === nameField ? rows.names[row] : formatField(field, row);
    const attributes = { class: field.isNumeric ? "numeric" : "", title: text };
    return createElement("td", attributes, field === nameField ? createRowLink(row) : text);
  });
  return createElement("tr", {}, ...cells);
}

/** @param {number} requestedIndex */
function renderPage(requestedIndex) {
  const tableRows = getTableRows();
  const lastIndex = Math.max(0, Math.ceil(tableRows.length / PAGE_LENGTH) - 1);
  pageIndex = Math.max(0, Math.min(lastIndex, requestedIndex));
  const start = pageIndex * PAGE_LENGTH;
  const pageRows = tableRows.slice(start, start + PAGE_LENGTH);
  renderLinkList(getElement("#row-table tbody"), pageRows.map(createBodyRow));
  for (const header of findElements("#row-table th")) {
    const direction = state.sortOrder?.isDescending ? "descending" : "ascending";
    header.ariaSort = header.dataset.key === state.sortOrder?.key ? direction : null;
  }
  const count = formatCount(tableRows.length, rows.weights ? "listed row" : "row");
  const range = `${formatNumber(start + 1)} to ${formatNumber(start + pageRows.length)} of `;
  getElement("#table-status").textContent =
    `${hasQuery() ? `“${state.query.trim()}”` : getScope().title}: ${lastIndex ? range : ""}${count}`;
  getElement("#previous-page").ariaDisabled = String(pageIndex === 0);
  getElement("#next-page").ariaDisabled = String(pageIndex === lastIndex);
}
