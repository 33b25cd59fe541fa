// The editors of the filters: two bounds for a numeric column, and checkboxes for a category.

import { allRows, panel, payload, rows } from "nervura/explorer/payload.js";
import { state, subscribeToState, updateState } from "nervura/explorer/state.js";
import {
  formatSubsetCount,
  getSubset,
  getSubsetDependencies,
  isSubsetActive,
} from "nervura/explorer/subset.js";
import { countSubsetRows } from "nervura/explorer/totals.js";
import { createElement, findElements, getElement } from "nervura/ui/dom.js";
import { formatCount, formatNumber } from "nervura/ui/format.js";

/** @typedef {Extract<Filter, { minimum: unknown }>} RangeFilter */
/** @typedef {Extract<Filter, { levels: unknown }>} LevelFilter */

/** The JSON of the filters that the editors display. They are not rebuilt for their own edits. */
let displayedFilters = "";

export function initializeFiltersView() {
  const select = getElement("#add-filter");
  select.append(...payload.columns.map(({ name }, index) => new Option(name, String(index))));
  select.addEventListener("change", () => {
    addFilter(Number(select.value));
    select.value = "";
  });
  subscribeToState(() => state.filters, renderEditors);
  subscribeToState(getSubsetDependencies, renderStatus);
}

/** Return a phrase for the selected period and for each filter that has a level or a bound. */
export function describeSubset() {
  const phrases = state.filters.flatMap((filter) => {
    const column = payload.columns[filter.columnIndex];
    const terms =
      "levels" in filter
        ? [filter.levels.map((level) => listLabels(column)[level]).join(" or ")]
        : [describeBound(column, "≥", filter.minimum), describeBound(column, "≤", filter.maximum)];
    const condition = terms.filter(Boolean).join(" and ");
    return condition ? [`${column.name} ${"levels" in filter ? "= " : ""}${condition}`] : [];
  });
  return state.period === null ? phrases : [panel?.periodLabels[state.period], ...phrases];
}

/** @param {Column} column */
function listLabels(column) {
  return column.kind === "categorical" ? column.levelLabels : column.ordinalLabels;
}

/**
 * @param {Column} column
 * @param {string} operator
 * @param {number | null} bound
 */
function describeBound(column, operator, bound) {
  return bound === null ? "" : `${operator} ${listLabels(column)[bound - 1] ?? bound}`;
}

/** @param {number} columnIndex */
function addFilter(columnIndex) {
  if (!state.filters.some((filter) => filter.columnIndex === columnIndex)) {
    const isNumeric = payload.columns[columnIndex].kind === "numeric";
    const condition = isNumeric ? { minimum: null, maximum: null } : { levels: [] };
    updateState({ filters: [...state.filters, { columnIndex, ...condition }] });
  }
  getElement(`#filters [data-column-index="${columnIndex}"] :is(input, select)`).focus();
}

/** @param {Filter} edited */
function replaceFilter(edited) {
  const filters = state.filters.map((filter) =>
    filter.columnIndex === edited.columnIndex ? edited : filter,
  );
  displayedFilters = JSON.stringify(filters);
  updateState({ filters });
}

function renderEditors() {
  if (JSON.stringify(state.filters) === displayedFilters) return;
  displayedFilters = JSON.stringify(state.filters);
  getElement("#filters").replaceChildren(...state.filters.map(createEditor));
}

function renderStatus() {
  const estimateNote = rows.weights
    ? `, estimated from the ${formatNumber(getSubset().size)} of them that this page contains`
    : "";
  const total = formatCount(payload.rowCount, "row");
  getElement("#filter-status").textContent = isSubsetActive()
    ? `Showing ${formatSubsetCount(countSubsetRows()).replace(/ rows?$/, "")} of ${total}${estimateNote}.`
    : `Showing all ${total}.`;
}

/** @param {Filter} filter */
function createEditor(filter) {
  const { columnIndex } = filter;
  const column = payload.columns[columnIndex];
  const removeButton = createElement(
    "button",
    { class: "text-button", "aria-label": `Remove the filter on ${column.name}` },
    "Remove",
  );
  removeButton.addEventListener("click", () => {
    updateState({ filters: state.filters.filter((other) => other.columnIndex !== columnIndex) });
    getElement("#add-filter").focus({ preventScroll: true });
  });
  return createElement(
    "div",
    { class: "filter", role: "group", "aria-label": column.name, "data-column-index": columnIndex },
    createElement("b", {}, column.name),
    "levels" in filter ? createLevelInputs(filter) : createRangeInputs(filter),
    removeButton,
  );
}

/** @param {LevelFilter} filter */
function createLevelInputs({ columnIndex, levels }) {
  const labels = listLabels(payload.columns[columnIndex]).map((label, level) => {
    const checkbox = createElement("input", { type: "checkbox", value: level });
    checkbox.checked = levels.includes(level);
    return createElement("label", {}, checkbox, label);
  });
  const container = createElement("span", {}, ...labels);
  container.addEventListener("change", () => {
    const checkedLevels = findElements(":checked", container).map(({ value }) => Number(value));
    replaceFilter({ columnIndex, levels: checkedLevels });
  });
  return container;
}

/**
 * Create a number input whose placeholder is `extreme` or, for an ordinal column, a select.
 *
 * @param {Column} column
 * @param {number | null} bound
 * @param {number} extreme
 */
function createBoundInput(column, bound, extreme) {
  const options = listLabels(column).map((label, index) => new Option(label, String(index + 1)));
  const input = options.length
    ? createElement("select", {}, new Option("Any", ""), ...options)
    : createElement("input", { type: "number", step: "any", placeholder: formatNumber(extreme) });
  input.value = String(bound ?? "");
  return input;
}

/** @param {RangeFilter} filter */
function createRangeInputs({ columnIndex, minimum, maximum }) {
  const column = payload.columns[columnIndex];
  const values = allRows.map((row) => column.values[row]).filter((value) => value !== null);
  values.sort((a, b) => a - b);
  const inputs = [
    createBoundInput(column, minimum, values.at(0) ?? Number.NaN),
    createBoundInput(column, maximum, values.at(-1) ?? Number.NaN),
  ];
  const container = createElement(
    "span",
    {},
    createElement("label", {}, "from", inputs[0]),
    createElement("label", {}, "to", inputs[1]),
  );
  container.addEventListener("input", () => {
    const [minimum, maximum] = inputs.map(({ value }) => (value === "" ? null : Number(value)));
    replaceFilter({ columnIndex, minimum, maximum });
  });
  return container;
}
