// The scatter plot of each row's anomaly score against its date.

import { datedRows, getScoreRatio, getTimestamp, unusualRows } from "nervura/explorer/payload.js";
import { getFocus, state, subscribeToState, updateState } from "nervura/explorer/state.js";
import { getSubset, getSubsetDependencies } from "nervura/explorer/subset.js";
import { createSvgElement, findElements, getElement } from "nervura/ui/dom.js";
import { formatDate, formatDateTime } from "nervura/ui/format.js";

/** @typedef {(value: number) => number} Scale */

const HEIGHT = 240;
const SECONDS_PER_DAY = 86_400;
const MARGIN = { left: 54, right: 8, top: 12, bottom: 26 };
/** Candidates for grid lines, as multiples of the anomaly threshold. */
const GRID_RATIOS = [0, 0.25, 1, 2, 4, 10, 30, 100, 1000];

export function initializeTimelineView() {
  const checkbox = getElement("#show-trajectory");
  checkbox.addEventListener("change", () => updateState({ showsTrajectory: checkbox.checked }));
  subscribeToState(
    () => state.showsTrajectory,
    () => {
      checkbox.checked = state.showsTrajectory;
    },
  );

  const container = getElement("#timeline");
  let width = 0;
  new ResizeObserver(() => {
    if (!datedRows.length || width === container.clientWidth) return;
    width = container.clientWidth;
    container.replaceChildren(createChart(width));
    highlightFocusedRow();
    renderSubset();
  }).observe(container);
  subscribeToState(() => getFocus().row, highlightFocusedRow);
  subscribeToState(getSubsetDependencies, renderSubset);
}

function renderSubset() {
  const subset = getSubset();
  for (const marker of findElements("#timeline [data-row]"))
    marker.classList.toggle("filtered-out", !subset.has(Number(marker.dataset.row)));
}

function highlightFocusedRow() {
  const container = getElement("#timeline");
  container.querySelector(".highlighted")?.classList.remove("highlighted");
  container.querySelector(`[data-row="${getFocus().row}"]`)?.classList.add("highlighted");
}

/** @param {number} width */
function createChart(width) {
  const startTimestamp = getTimestamp(datedRows[0]);
  const duration = getTimestamp(datedRows[datedRows.length - 1]) - startTimestamp;
  const maxRatio = datedRows.reduce((maximum, row) => Math.max(maximum, getScoreRatio(row)), 1.2);
  /** @type {Scale} */
  const scaleX = (timestamp) =>
    MARGIN.left +
    ((timestamp - startTimestamp) / (duration || 1)) * (width - MARGIN.left - MARGIN.right);
  /**
   * A square-root scale keeps typical scores distinguishable next to a few very large ones.
   *
   * @type {Scale}
   */
  const scaleY = (ratio) =>
    HEIGHT - MARGIN.bottom - Math.sqrt(ratio / maxRatio) * (HEIGHT - MARGIN.bottom - MARGIN.top);
  return createSvgElement(
    "svg",
    {
      width,
      height: HEIGHT,
      viewBox: `0 0 ${width} ${HEIGHT}`,
      role: "img",
      "aria-label":
        "Each row's score against its date. The table below lists those over the alarm line.",
    },
    ...createScoreAxis(maxRatio, width, scaleY),
    ...createDateAxis(
      startTimestamp,
      duration,
      Math.max(1, Math.min(5, Math.floor(width / 200))),
      scaleX,
    ),
    createSvgElement("g", {}, ...datedRows.map((row) => createRowMarker(row, scaleX, scaleY))),
  );
}

/**
 * Create labelled grid lines up to `maxRatio`, omitting those whose labels would overlap.
 *
 * @param {number} maxRatio
 * @param {number} width
 * @param {Scale} scaleY
 */
function createScoreAxis(maxRatio, width, scaleY) {
  const ratios = GRID_RATIOS.filter(
    (ratio) =>
      ratio <= maxRatio &&
      (ratio <= 1 || ratio > maxRatio / 12) &&
      (ratio !== 0.25 || maxRatio < 12),
  );
  return ratios.flatMap((ratio) => {
    const y = scaleY(ratio);
    const isThreshold = ratio === 1;
    return [
      createSvgElement("line", {
        x1: MARGIN.left,
        x2: width,
        y1: y,
        y2: y,
        class: isThreshold ? "threshold" : "",
      }),
      createSvgElement(
        "text",
        { x: MARGIN.left - 6, y: y + 4, "text-anchor": "end" },
        isThreshold ? "alarm" : `${ratio}×`,
      ),
    ];
  });
}

/**
 * @param {number} startTimestamp
 * @param {number} duration
 * @param {number} intervalCount
 * @param {Scale} scaleX
 */
function createDateAxis(startTimestamp, duration, intervalCount, scaleX) {
  const anchors = ["start", ...Array(intervalCount - 1).fill("middle"), "end"];
  const format =
    duration && duration < intervalCount * SECONDS_PER_DAY ? formatDateTime : formatDate;
  return anchors.map((anchor, index) => {
    const timestamp = startTimestamp + (duration * index) / intervalCount;
    return createSvgElement(
      "text",
      { x: scaleX(timestamp), y: HEIGHT - 6, "text-anchor": anchor },
      format(timestamp),
    );
  });
}

/**
 * @param {number} row
 * @param {Scale} scaleX
 * @param {Scale} scaleY
 */
function createRowMarker(row, scaleX, scaleY) {
  const isUnusual = unusualRows.has(row);
  return createSvgElement("circle", {
    cx: scaleX(getTimestamp(row)),
    cy: scaleY(getScoreRatio(row)),
    r: isUnusual ? 4 : 2.2,
    class: isUnusual ? "above-threshold" : "",
    "data-row": row,
  });
}
