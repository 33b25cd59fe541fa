// The component planes: a small map for each column, the U-matrix and the hit counts.

import { createColoring, getColumnColoringKey } from "nervura/explorer/colorings.js";
import { clearHover, hoverUnit } from "nervura/explorer/hover.js";
import { computeBoundaryPath, LatticeCanvas } from "nervura/explorer/lattice.js";
import { memoize } from "nervura/explorer/memoize.js";
import { formatRowValue, payload } from "nervura/explorer/payload.js";
import { getFocus, state, subscribeToState, updateState } from "nervura/explorer/state.js";
import { compareScope } from "nervura/explorer/statistics.js";
import { getSubsetDependencies, isSubsetActive } from "nervura/explorer/subset.js";
import { getUnitTotals } from "nervura/explorer/totals.js";
import { createLegendItems } from "nervura/ui/colors.js";
import { createElement, getElement } from "nervura/ui/dom.js";

/** @typedef {ReturnType<typeof createPlane>} Plane */

const MAX_LEGEND_ITEMS = 8;
const CANVAS_WIDTH = 440;

export function initializePlanesView() {
  const columnPlanes = payload.columns.map((column, index) =>
    createPlane(getColumnColoringKey(index), column.name, index),
  );
  const technicalPlanes = [createPlane("umatrix", "U-matrix"), createPlane("density", "Hits")];
  getElement("#planes").append(...columnPlanes.map(({ button }) => button));
  getElement("#technical-planes").append(...technicalPlanes.map(({ button }) => button));
  const planes = [...columnPlanes, ...technicalPlanes];

  // There can be 200 planes, so a change of focus redraws only those in or near the viewport.
  const visibleElements = new Set();
  const renderVisiblePlanes = () =>
    renderFocus(planes.filter(({ button }) => visibleElements.has(button)));
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) visibleElements.add(target);
        else visibleElements.delete(target);
      }
      renderVisiblePlanes();
    },
    { rootMargin: "300px" },
  );
  for (const { button } of planes) observer.observe(button);
  addEventListener("beforeprint", () => renderFocus(planes));
  subscribeToState(
    () => [getFocus(), state.groupCount, getSubsetDependencies()],
    renderVisiblePlanes,
  );
  subscribeToState(
    () => state.coloringKey,
    () => highlightActivePlane(planes),
  );
}

/**
 * @param {string} coloringKey
 * @param {string} title
 * @param {number} [columnIndex]
 */
function createPlane(coloringKey, title, columnIndex) {
  const latticeCanvas = new LatticeCanvas(payload.lattice, CANVAS_WIDTH);
  const legend = createElement("span", { class: "legend" });
  const updateColoring = memoize(getSubsetDependencies, () => {
    const coloring = createColoring(coloringKey);
    const [{ rowCounts }, isActive] = [getUnitTotals(), isSubsetActive()];
    latticeCanvas.setColors(
      coloring.unitColors.map((color, unit) => (isActive && !rowCounts[unit] ? null : color)),
    );
    legend.replaceChildren(...createLegendItems(coloring.legend).slice(0, MAX_LEGEND_ITEMS));
    return coloring;
  });
  updateColoring();
  const { canvas } = latticeCanvas;
  const valueLabel = createElement("span", { class: "value muted" });
  const button = createElement(
    "button",
    { class: "plane", "data-key": coloringKey },
    createElement("b", {}, title),
    valueLabel,
    canvas,
    legend,
  );
  canvas.addEventListener("pointermove", (event) =>
    hoverUnit(event, latticeCanvas.findNearestUnit(event), updateColoring()),
  );
  canvas.addEventListener("pointerleave", clearHover);
  button.addEventListener("click", () => {
    updateState({ coloringKey });
    getElement("#map-section").scrollIntoView();
  });
  return { coloringKey, columnIndex, button, latticeCanvas, valueLabel, updateColoring };
}

/**
 * Format the focused row's value, or a numeric column's mean over the focused units or group.
 *
 * @param {number} columnIndex
 * @param {ResolvedSelection} focus
 */
function formatFocusValue(columnIndex, focus) {
  const column = payload.columns[columnIndex];
  if (focus.row !== null) return formatRowValue(column, focus.row);
  const hasScope = focus.units.length > 0 || focus.group !== null;
  return column.kind === "numeric" && hasScope ? compareScope(columnIndex, focus).value : "";
}

/** @param {Plane[]} planes */
function renderFocus(planes) {
  if (!planes.length) return;
  const focus = getFocus();
  const boundary = new Path2D(computeBoundaryPath(payload.lattice, focus.units));
  for (const { latticeCanvas, columnIndex, valueLabel, updateColoring } of planes) {
    updateColoring();
    latticeCanvas.drawBoundary(boundary);
    if (columnIndex !== undefined) valueLabel.textContent = formatFocusValue(columnIndex, focus);
  }
}

/** @param {Plane[]} planes */
function highlightActivePlane(planes) {
  for (const { coloringKey, button } of planes) {
    button.ariaPressed = String(coloringKey === state.coloringKey);
  }
}
