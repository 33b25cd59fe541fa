// The overlay of the main map: the selection, the focus, matching rows and the trajectory.

import { computeBoundaryPath } from "nervura/explorer/lattice.js";
import { panel, payload, rows } from "nervura/explorer/payload.js";
import { getFocus, getScope, state, subscribeToState } from "nervura/explorer/state.js";
import { findSelectedRows, getSubsetDependencies, hasQuery } from "nervura/explorer/subset.js";
import { computeTrajectory } from "nervura/explorer/trajectory.js";
import { createSvgElement, getElement } from "nervura/ui/dom.js";

const { lattice } = payload;
const map = getElement("#map");
/** The width of a cell, in SVG user units. */
const CELL_SIZE = Number(map.dataset.cellSize);
/** How far above a cell's center its marker is drawn, so that it does not cover the labels. */
const MARKER_OFFSET = map.querySelector(".labels text") ? 0.38 : 0;
/** In CSS pixels. */
const LABEL_FONT_SIZE = 13;

export function initializeMapOverlay() {
  subscribeToState(
    () => [getFocus(), getScope(), state.query, state.showsTrajectory, getSubsetDependencies()],
    renderOverlay,
  );
}

function renderOverlay() {
  const { row, units } = getFocus();
  const followsEntity = panel !== null && row !== null;
  const trajectory = (state.showsTrajectory || followsEntity) && computeTrajectory(row);
  const matchedRows = hasQuery() ? findSelectedRows(state) : [];
  const neighborRows = row === null ? [] : rows.neighbors[row];
  getElement(".overlay", map).replaceChildren(
    ...createOutlinedPath(computeBoundaryPath(lattice, getScope().units, CELL_SIZE), 3, "selected"),
    ...createOutlinedPath(computeBoundaryPath(lattice, units, CELL_SIZE), 2, "focused"),
    ...(trajectory
      ? createTrajectoryElements(trajectory)
      : createRowMarkers(row === null ? matchedRows : neighborRows)),
  );
}

/**
 * Create a dark path over a wider white one, which contrasts with any fill.
 *
 * @param {string} pathData
 * @param {number} width In CSS pixels.
 * @param {string} className
 */
function createOutlinedPath(pathData, width, className) {
  if (!pathData) return [];
  const attributes = { d: pathData, "vector-effect": "non-scaling-stroke" };
  return [
    createSvgElement("path", { ...attributes, stroke: "#fff", "stroke-width": width + 3 }),
    createSvgElement("path", { ...attributes, class: className, "stroke-width": width }),
  ];
}

/**
 * Create a disc at each point: a segment of length zero with round caps.
 *
 * @param {number[][]} points In SVG user units.
 * @param {number} diameter
 * @param {string} className
 */
function createMarkers(points, diameter, className) {
  return createOutlinedPath(points.map((point) => `M${point}h0`).join(""), diameter, className);
}

/** @param {number[]} markedRows */
function createRowMarkers(markedRows) {
  const points = [...new Set(markedRows.map((row) => rows.units[row]))]
    .filter((unit) => unit >= 0)
    .map((unit) => lattice.centers[unit])
    .map(([x, y]) => [x * CELL_SIZE, (y - MARKER_OFFSET) * CELL_SIZE]);
  return createMarkers(points, 7, "matches");
}

/**
 * Create a label, shifted if necessary to stay inside the map.
 *
 * @param {string} text
 * @param {number[]} point
 * @param {number} verticalOffset In multiples of the font size.
 */
function createLabel(text, [x, y], verticalOffset) {
  const box = /** @type {SVGSVGElement} */ (/** @type {Element} */ (map)).viewBox.baseVal;
  const fontSize = (LABEL_FONT_SIZE * box.width) / map.clientWidth;
  const halfWidth = 0.33 * fontSize * text.length;
  const baseline = y + verticalOffset * fontSize;
  const attributes = {
    x: Math.max(box.x + halfWidth, Math.min(box.x + box.width - halfWidth, x)),
    y: Math.max(box.y + fontSize, Math.min(box.y + box.height - fontSize / 3, baseline)),
    "font-size": fontSize,
    "font-weight": 600,
    "text-anchor": "middle",
    fill: "#111",
    stroke: "#fff",
    "stroke-width": fontSize / 4,
    "paint-order": "stroke",
  };
  return createSvgElement("text", attributes, text);
}

/** @param {import("nervura/explorer/trajectory.js").Trajectory} trajectory */
function createTrajectoryElements({ points: latticePoints, labels, currentIndex }) {
  const points = latticePoints.map(([x, y]) => [x * CELL_SIZE, y * CELL_SIZE]);
  const lastIndex = points.length - 1;
  // The first label is above its point and the last below, so they differ even in one cell.
  const isStartHigher = points[0][1] <= points[lastIndex][1];
  const [startOffset, endOffset] = isStartHigher ? [-0.8, 1.5] : [1.5, -0.8];
  return [
    ...createOutlinedPath(`M${points.join("L")}`, 1.5, "trajectory"),
    ...createMarkers(points, 5, "trajectory-points"),
    ...createMarkers([points[currentIndex]], 12, "trajectory-current"),
    createLabel(labels[0], points[0], startOffset),
    ...(lastIndex ? [createLabel(labels[1], points[lastIndex], endOffset)] : []),
  ];
}
