// The trajectory of dated rows across the lattice.

import { getEntityHistory, getPeriodLabel } from "nervura/explorer/panel.js";
import { datedRows, getTimestamp, panel, payload, rows } from "nervura/explorer/payload.js";
import { getSubset } from "nervura/explorer/subset.js";
import { formatDate } from "nervura/ui/format.js";

/**
 * @typedef {object} Trajectory
 * @property {Point[]} points In lattice coordinates.
 * @property {string[]} labels The times of its start and of its end.
 * @property {number} currentIndex The point to emphasize.
 */

const MAX_POINT_COUNT = 10;

/**
 * Split `orderedRows` into consecutive steps with equal numbers of rows.
 *
 * @param {number[]} orderedRows
 */
function splitIntoSteps(orderedRows) {
  const stepSize = Math.ceil(orderedRows.length / MAX_POINT_COUNT);
  return [...Map.groupBy(orderedRows, (_, index) => Math.floor(index / stepSize)).values()];
}

/**
 * Return the rows of each point: for the subset if `row` is null, for the row's entity in a panel,
 * and otherwise the most recent rows up to `row`.
 *
 * @param {number | null} row
 */
function findSteps(row) {
  if (row !== null && panel) return getEntityHistory(row).map((other) => [other]);
  const subset = getSubset();
  const subsetRows = datedRows.filter((other) => subset.has(other));
  if (row === null) {
    const periods = panel?.rowPeriods;
    if (!periods) return splitIntoSteps(subsetRows);
    return [...Map.groupBy(subsetRows, (other) => periods[other]).values()];
  }
  const history = subsetRows.slice(0, subsetRows.indexOf(row) + 1);
  return history.slice(-MAX_POINT_COUNT).map((other) => [other]);
}

/**
 * @param {number[]} stepRows
 * @returns {Point}
 */
function computeCentroid(stepRows) {
  const centers = stepRows.map((row) => payload.lattice.centers[rows.units[row]]);
  const [x, y] = [0, 1].map((axis) => centers.reduce((sum, center) => sum + center[axis], 0));
  return [x / centers.length, y / centers.length];
}

/**
 * Compute the trajectory through `row` or, if `row` is null, that of the whole subset.
 *
 * @param {number | null} row
 * @returns {Trajectory | null} Null if no row qualifies.
 */
export function computeTrajectory(row) {
  const steps = findSteps(row);
  if (!steps.length) return null;
  const orderedRows = steps.flat();
  const rowIndex = steps.findIndex((stepRows) => row !== null && stepRows.includes(row));
  return {
    points: steps.map(computeCentroid),
    labels: [orderedRows[0], orderedRows[orderedRows.length - 1]].map((endRow) =>
      panel ? getPeriodLabel(endRow) : formatDate(getTimestamp(endRow)),
    ),
    currentIndex: rowIndex < 0 ? steps.length - 1 : rowIndex,
  };
}
