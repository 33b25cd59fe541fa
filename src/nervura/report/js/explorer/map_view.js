// The main map: its coloring, and selection by pointer and keyboard.

import {
  coloringOptions,
  createColoring,
  getColoringDependencies,
} from "nervura/explorer/colorings.js";
import { clearHover, hoverUnit } from "nervura/explorer/hover.js";
import { payload } from "nervura/explorer/payload.js";
import {
  getFocus,
  getScope,
  setHover,
  setSelection,
  state,
  subscribeToState,
  updateState,
} from "nervura/explorer/state.js";
import { getSubset, getSubsetDependencies, isSubsetActive } from "nervura/explorer/subset.js";
import { getUnitTotals } from "nervura/explorer/totals.js";
import { createLegendItems, isDarkColor } from "nervura/ui/colors.js";
import { findElements, getElement } from "nervura/ui/dom.js";

const NO_DATA_COLOR = "#c9ced3";
const EMPTY_CELL_OPACITY = 0.3;
const { columnCount } = payload.lattice;
/** @type {Record<string, number>} */
const UNIT_OFFSETS_BY_KEY = {
  ArrowLeft: -1,
  ArrowRight: 1,
  ArrowUp: -columnCount,
  ArrowDown: columnCount,
};

const map = getElement("#map");
const coloringSelect = getElement("#coloring");
const cells = findElements(".cells polygon", map);
let coloring = createColoring(state.coloringKey);
let cursorUnit = 0;

export function initializeMapView() {
  for (const [key, { label }] of coloringOptions) coloringSelect.append(new Option(label, key));
  coloringSelect.addEventListener("change", () =>
    updateState({ coloringKey: coloringSelect.value }),
  );
  for (const [unit, cell] of cells.entries()) {
    cell.addEventListener("pointermove", (event) => hoverUnit(event, unit, coloring));
    cell.addEventListener("click", (event) => toggleUnit(unit, event));
  }
  map.addEventListener("pointerleave", clearHover);
  map.addEventListener("blur", () => setHover(null));
  map.addEventListener("keydown", handleKeyDown);
  subscribeToState(getColoringDependencies, renderColoring);
  subscribeToState(getSubsetDependencies, renderSubset);
}

/**
 * Select or deselect `unit`. A modifier key or the checkbox keeps the other selected units.
 *
 * @param {number} unit
 * @param {MouseEvent | KeyboardEvent} event
 */
function toggleUnit(unit, event) {
  if (event.shiftKey || event.ctrlKey || event.metaKey || getElement("#multi-select").checked) {
    const { units } = getScope();
    setSelection({
      units: units.includes(unit) ? units.filter((other) => other !== unit) : [...units, unit],
    });
  } else {
    const isOnlySelectedUnit =
      state.row === null && state.units.length === 1 && state.units[0] === unit;
    setSelection({ units: isOnlySelectedUnit ? [] : [unit] });
  }
}

/**
 * Move the keyboard cursor by `offset` units. With no focus, only reveal the cursor.
 *
 * @param {number} offset
 */
function moveCursor(offset) {
  const { units } = getFocus();
  const origin = units.length === 1 ? units[0] : cursorUnit;
  cursorUnit = units.length && origin + offset in cells ? origin + offset : origin;
  setHover({ units: [cursorUnit] });
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  if (event.key in UNIT_OFFSETS_BY_KEY) moveCursor(UNIT_OFFSETS_BY_KEY[event.key]);
  else if (event.key === "Enter" || event.key === " ") toggleUnit(cursorUnit, event);
  else return;
  event.preventDefault();
}

/** Fade the cells that have no row in the subset, and hide the names of the other rows. */
function renderSubset() {
  const { rowCounts } = getUnitTotals();
  for (const [unit, cell] of cells.entries())
    cell.setAttribute("fill-opacity", String(rowCounts[unit] ? 1 : EMPTY_CELL_OPACITY));
  const [subset, isActive] = [getSubset(), isSubsetActive()];
  for (const line of findElements(".labels [data-label-row]", map)) {
    const isHidden = isActive && !subset.has(Number(line.dataset.labelRow));
    line.setAttribute("visibility", isHidden ? "hidden" : "visible");
  }
}

function renderColoring() {
  coloring = createColoring(state.coloringKey);
  coloringSelect.value = coloringOptions.has(state.coloringKey) ? state.coloringKey : "group";
  for (const [unit, cell] of cells.entries()) {
    cell.setAttribute("fill", coloring.unitColors[unit] ?? NO_DATA_COLOR);
  }
  for (const label of findElements(".labels text", map)) {
    const color = coloring.unitColors[Number(label.dataset.unit)];
    label.setAttribute("fill", color && isDarkColor(color) ? "#fff" : "#17202a");
  }
  for (const border of findElements(".borders path", map)) {
    const isVisible = Number(border.dataset.groupCount) === state.groupCount;
    border.setAttribute("display", isVisible ? "inline" : "none");
  }
  getElement("#legend").replaceChildren(...createLegendItems(coloring.legend));
}
