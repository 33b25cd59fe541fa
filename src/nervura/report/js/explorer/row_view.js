// The details of a row in the sidebar: its group, why it is unusual, and its nearest neighbors.

import { getPeriodLabel } from "nervura/explorer/panel.js";
import { formatRowValue, payload, rows, unusualRows } from "nervura/explorer/payload.js";
import { createRowLink } from "nervura/explorer/row_links.js";
import {
  getGrouping,
  getGroupName,
  getPreviewedFocus,
  getRowGroup,
  state,
  subscribeToState,
} from "nervura/explorer/state.js";
import { computeColumnDistance, computeZScore } from "nervura/explorer/statistics.js";
import { getSubset, getSubsetDependencies } from "nervura/explorer/subset.js";
import {
  createElement,
  createTable,
  createTableRow,
  findElements,
  getElement,
} from "nervura/ui/dom.js";
import { formatPercentage } from "nervura/ui/format.js";

// Distances between two rows in one column, in standard deviations.
const MAX_SIMILAR_DISTANCE = 0.3;
const MIN_DIFFERENT_DISTANCE = 0.75;

const MAX_SIMILAR_COLUMNS = 2;
const MAX_DIFFERENT_COLUMNS = 2;
const MAX_KEYWORDS = 5;

/** Only these columns determine which rows are neighbors. */
const featureColumns = payload.columns.filter(({ isFeature }) => isFeature);

export function initializeRowView() {
  getElement("#row-values").addEventListener("toggle", renderValueTable);
  subscribeToState(
    () => [getPreviewedFocus().row, state.groupCount, state.groupNames, getSubsetDependencies()],
    renderRowDetails,
  );
}

/** If a neighbor's link had the keyboard focus, the link that replaces it receives it. */
function renderRowDetails() {
  const { row } = getPreviewedFocus();
  const container = getElement("#row-details");
  const focusedIndex = findElements("[data-row]", container).findIndex((link) =>
    link.matches(":focus"),
  );
  container.replaceChildren();
  if (row !== null) {
    const neighbors = getNeighbors(row);
    container.append(
      createElement("p", { class: "caption" }, `${describeGroup(row)} ${describeAnomaly(row)}`),
      ...(neighbors.length ? createNeighborList(row, neighbors) : []),
    );
  }
  renderValueTable();
  if (focusedIndex < 0) return;
  const target = findElements("[data-row]", container)[focusedIndex] ?? getElement("#focus-title");
  target.focus({ preventScroll: true });
}

/** @param {number} row */
function describeGroup(row) {
  const group = getRowGroup(row);
  if (group < 0) return "In no group.";
  const confidence = formatPercentage(getGrouping().rowConfidences[row] ?? Number.NaN);
  return `In “${getGroupName(group)}” (confidence ${confidence}).`;
}

/** @param {number} row */
function describeAnomaly(row) {
  const reasons = rows.reasons[row];
  if (unusualRows.has(row)) return `This row is unusual: ${reasons}.`;
  return `This row is not unusual${reasons ? ` (${reasons})` : ""}.`;
}

/**
 * @param {number} row
 * @param {number[]} neighbors
 */
function createNeighborList(row, neighbors) {
  const items = neighbors.map((neighbor) => {
    const [similarities, differences] = describeNeighbor(row, neighbor);
    const note = getSubset().has(neighbor) ? "" : "Filtered out. ";
    const text = `${note}Agrees in ${similarities}. Differs in ${differences}.`;
    return createElement(
      "li",
      {},
      createRowLink(neighbor),
      createElement("p", { class: "caption" }, text),
    );
  });
  const period = getPeriodLabel(row);
  const isWithinPeriod = period && neighbors.every((other) => getPeriodLabel(other) === period);
  return [
    createElement(
      "h4",
      {},
      `Look-alikes${isWithinPeriod ? ` in ${period}` : ""}, most alike first`,
    ),
    createElement("ol", { class: "neighbors link-list" }, ...items),
  ];
}

/** The table is built only while it is open, because every hovered row renders the details. */
function renderValueTable() {
  const { row } = getPreviewedFocus();
  const disclosure = getElement("#row-values");
  disclosure.hidden = row === null;
  getElement("div", disclosure).replaceChildren(
    row !== null && disclosure.hasAttribute("open") ? createValueTable(row, getNeighbors(row)) : "",
  );
}

/** @param {number} row */
function getNeighbors(row) {
  return rows.neighbors[row].filter((neighbor) => neighbor >= 0);
}

/**
 * Return a summary of the similarities between two rows, and one of their differences.
 *
 * @param {number} row
 * @param {number} neighbor
 */
function describeNeighbor(row, neighbor) {
  if (!rows.keywords)
    return [describeSimilarities(row, neighbor), describeDifferences(row, neighbor)];
  const rowKeywords = new Set(rows.keywords[row].split(" "));
  const neighborKeywords = rows.keywords[neighbor].split(" ");
  return [
    neighborKeywords.filter((keyword) => rowKeywords.has(keyword)),
    neighborKeywords.filter((keyword) => !rowKeywords.has(keyword)),
  ].map((keywords) => keywords.slice(0, MAX_KEYWORDS).join(", ") || "no keyword");
}

/**
 * Name the similar columns. Those far from the mean come first, as they are more informative.
 *
 * @param {number} row
 * @param {number} neighbor
 */
function describeSimilarities(row, neighbor) {
  /** @param {Column} column */
  const getDeviation = (column) =>
    column.kind === "numeric" ? Math.abs(computeZScore(column, column.values[row] ?? 0)) : 0.5;
  const names = featureColumns
    .filter((column) => computeColumnDistance(column, row, neighbor) <= MAX_SIMILAR_DISTANCE)
    .sort((a, b) => getDeviation(b) - getDeviation(a))
    .map(({ name }) => name);
  const omittedCount = names.length - MAX_SIMILAR_COLUMNS;
  const suffix = omittedCount > 0 ? ` and ${omittedCount} more` : "";
  return names.slice(0, MAX_SIMILAR_COLUMNS).join(", ") + suffix || "nothing closely";
}

/**
 * Name the columns with the largest distances. The first needs only to exceed the limit for
 * similarity.
 *
 * @param {number} row
 * @param {number} neighbor
 */
function describeDifferences(row, neighbor) {
  const differences = featureColumns
    .map((column) => ({ column, distance: computeColumnDistance(column, row, neighbor) }))
    .filter(({ distance }) => distance > MAX_SIMILAR_DISTANCE)
    .sort((a, b) => b.distance - a.distance)
    .filter(({ distance }, rank) => rank === 0 || distance >= MIN_DIFFERENT_DISTANCE)
    .slice(0, MAX_DIFFERENT_COLUMNS)
    .map(
      ({ column }) =>
        `${column.name} (${formatRowValue(column, neighbor)} against ${formatRowValue(column, row)})`,
    );
  return differences.join(", ") || "nothing by much";
}

/**
 * @param {number} row
 * @param {number[]} neighbors
 */
function createValueTable(row, neighbors) {
  const bodyRows = payload.columns.map((column) => {
    const tableRow = createTableRow([
      column.name,
      createElement("b", {}, formatRowValue(column, row)),
    ]);
    for (const neighbor of neighbors) {
      const cell = createElement("td", {}, formatRowValue(column, neighbor));
      cell.classList.toggle(
        "different",
        column.isFeature && computeColumnDistance(column, row, neighbor) >= MIN_DIFFERENT_DISTANCE,
      );
      tableRow.append(cell);
    }
    return tableRow;
  });
  const names = [row, ...neighbors].map((index) => rows.names[index]);
  return createTable(createTableRow(["", ...names], "th"), bodyRows, "neighbor-values");
}
