// The colorings of the map: by group, by similarity, by a statistic of the units, or by a column.

import { allUnits, getScoreRatio, payload } from "nervura/explorer/payload.js";
import { getGroupName, getRowGroup, getUnitGroup, state } from "nervura/explorer/state.js";
import { computeZScore, findMaxIndex } from "nervura/explorer/statistics.js";
import { getSubsetDependencies } from "nervura/explorer/subset.js";
import { getMeanAnomalyScores, getUnitTotals } from "nervura/explorer/totals.js";
import { interpolateColor } from "nervura/ui/colors.js";
import { formatNumber, formatPercentage } from "nervura/ui/format.js";

/** A scale ends at this quantile, so that one extreme unit does not compress the others' range. */
const CLIPPING_QUANTILE = 0.98;
const { colorRamp, palette } = payload;

/**
 * A single group would make the map one color, so it is colored by similarity.
 *
 * @returns {Coloring}
 */
function createGroupColoring() {
  if (state.groupCount === 1) return createSimilarityColoring();
  const { names } = payload.groupings[state.groupCount];
  return {
    title: "Group",
    unitColors: allUnits.map((unit) => palette[getUnitGroup(unit)]),
    legend: { swatches: names.map((_, group) => [palette[group], getGroupName(group)]) },
    getRowColor: (row) => palette[getRowGroup(row)] ?? null,
  };
}

/** @returns {Coloring} */
function createSimilarityColoring() {
  return {
    title: "Similarity",
    unitColors: payload.similarityColors,
    legend: { swatches: [["transparent", "Similar colours mark similar rows."]] },
  };
}

/** @param {(number | null)[]} values */
function computeScaleMaximum(values) {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  return sorted[Math.floor(CLIPPING_QUANTILE * sorted.length)] || sorted.at(-1) || 1;
}

/**
 * Color the units on a linear scale from 0 to `maximum`.
 *
 * @param {string} title
 * @param {(number | null)[]} unitValues
 * @param {number} maximum
 * @returns {Coloring}
 */
function createLinearColoring(title, unitValues, maximum = computeScaleMaximum(unitValues)) {
  return {
    title,
    unitColors: unitValues.map((value) =>
      value === null ? null : interpolateColor(colorRamp, value / maximum),
    ),
    legend: { ramp: colorRamp, tickLabels: [0, maximum / 2, maximum].map(formatNumber) },
    describeUnit: (unit) => formatNumber(unitValues[unit]),
  };
}

/** @returns {Coloring} */
function createAnomalyColoring() {
  return {
    ...createLinearColoring("Anomaly score", getMeanAnomalyScores(), payload.anomalyThreshold),
    getRowColor: (row) => interpolateColor(colorRamp, getScoreRatio(row)),
  };
}

/**
 * @param {NumericColumn} column
 * @returns {Coloring}
 */
function createNumericColoring(column) {
  const [minimum, , maximum] = column.colorRange.map((value) => computeZScore(column, value));
  /** @param {number | null} value */
  const getColor = (value) =>
    value === null
      ? null
      : interpolateColor(colorRamp, (computeZScore(column, value) - minimum) / (maximum - minimum));
  return {
    title: column.name,
    unitColors: column.componentPlane.map(getColor),
    legend: { ramp: colorRamp, tickLabels: column.colorRange.map(formatNumber) },
    describeUnit: (unit) =>
      column.componentPlane[unit] === null
        ? "not shown"
        : `about ${formatNumber(column.componentPlane[unit])}`,
    getRowColor: (row) => getColor(column.values[row]),
  };
}

/**
 * Color each unit by its most frequent level.
 *
 * @param {CategoricalColumn} column
 * @param {number} columnIndex
 * @returns {Coloring}
 */
function createCategoricalColoring({ name, levelLabels, values }, columnIndex) {
  const { counts, levelCounts } = /** @type {LevelTotals} */ (
    getUnitTotals().columnTotals[columnIndex]
  );
  const modes = levelCounts.map(findMaxIndex);
  return {
    title: name,
    unitColors: modes.map((level, unit) => (levelCounts[unit][level] ? palette[level] : null)),
    legend: { swatches: levelLabels.map((label, level) => [palette[level], label]) },
    describeUnit(unit) {
      if (!levelCounts[unit][modes[unit]]) return "–";
      const frequency = levelCounts[unit][modes[unit]] / counts[unit];
      return `${levelLabels[modes[unit]]}, ${formatPercentage(frequency)}`;
    },
    getRowColor: (row) => (values[row] === null ? null : palette[values[row]]),
  };
}

/** @param {number} columnIndex */
export function getColumnColoringKey(columnIndex) {
  return `c${columnIndex}`;
}

/**
 * Keyed by the value of `color` in the URL.
 *
 * @type {Map<string, { label: string, create: () => Coloring }>}
 */
export const coloringOptions = new Map([
  ["group", { label: "Group", create: createGroupColoring }],
  ["similarity", { label: "Similarity", create: createSimilarityColoring }],
  [
    "density",
    {
      label: "Number of rows",
      create: () => createLinearColoring("Number of rows", getUnitTotals().rowCounts),
    },
  ],
  ["score", { label: "How unusual", create: createAnomalyColoring }],
  [
    "umatrix",
    {
      label: "Distance between cells",
      create: () => createLinearColoring("Distance between cells", payload.uMatrix),
    },
  ],
]);
for (const [index, column] of payload.columns.entries()) {
  coloringOptions.set(getColumnColoringKey(index), {
    label: column.name,
    create: () =>
      column.kind === "numeric"
        ? createNumericColoring(column)
        : createCategoricalColoring(column, index),
  });
}

/**
 * Create the coloring for `key`. An unknown key gives the coloring by group.
 *
 * @param {string} key
 */
export function createColoring(key) {
  return coloringOptions.get(key)?.create() ?? createGroupColoring();
}

/** Return the parts of the state that determine the current coloring. */
export function getColoringDependencies() {
  return [state.coloringKey, state.groupCount, state.groupNames, getSubsetDependencies()];
}
