// Serialization of the state to and from the URL fragment. Default values are omitted.

import { allUnits, panel, payload, rows } from "nervura/explorer/payload.js";

const GROUP_NAME_PREFIX = "name.";
const GROUP_NAME_PARAMETER = /^name\.\d+\.\d+$/;
const FILTER_PREFIX = "filter.";
/** Browsers ignore or reject more than 100 calls of `replaceState` in 30 seconds. */
const MIN_WRITE_INTERVAL_MS = 350;

let lastWriteTime = Number.NEGATIVE_INFINITY;
let writeTimer = 0;

/**
 * Write the fragment now or, if the last write was recent, after `MIN_WRITE_INTERVAL_MS`.
 *
 * @param {State} state
 */
export function writeStateToUrl(state) {
  // In a notebook the page is an iframe at about:srcdoc, where replaceState throws.
  if (location.protocol === "about:") return;
  function write() {
    lastWriteTime = performance.now();
    history.replaceState(null, "", `#${serializeState(state)}`);
  }
  clearTimeout(writeTimer);
  const delay = lastWriteTime + MIN_WRITE_INTERVAL_MS - performance.now();
  if (delay > 0) writeTimer = setTimeout(write, delay);
  else write();
}

/** @param {State} state */
function serializeState(state) {
  const { groupCount, coloringKey, units, group, row, period, sortOrder } = state;
  const parameters = new URLSearchParams();
  if (groupCount !== payload.defaultGroupCount) parameters.set("k", String(groupCount));
  if (coloringKey !== "group") parameters.set("color", coloringKey);
  if (units.length) parameters.set("cells", units.join("."));
  if (group !== null) parameters.set("group", String(group));
  if (row !== null) parameters.set("row", String(rows.rowNumbers[row]));
  if (state.query) parameters.set("q", state.query);
  if (state.showsTrajectory) parameters.set("path", "1");
  if (period !== null) parameters.set("time", panel?.periodLabels[period] ?? "");
  if (sortOrder) parameters.set("sort", (sortOrder.isDescending ? "-" : "") + sortOrder.key);
  for (const filter of state.filters) {
    const values = "levels" in filter ? filter.levels : [filter.minimum, filter.maximum];
    parameters.set(FILTER_PREFIX + filter.columnIndex, values.join("_"));
  }
  for (const [key, name] of Object.entries(state.groupNames))
    parameters.set(GROUP_NAME_PREFIX + key, name);
  return parameters;
}

/**
 * Return `text` as an integer in [0, length), or null if it is not one.
 *
 * @param {string | null} text
 * @param {number} length
 */
function parseIndex(text, length) {
  return /^\d+$/.test(text ?? "") && Number(text) < length ? Number(text) : null;
}

/**
 * @param {string[]} texts
 * @param {number} length
 */
function parseDistinctIndices(texts, length) {
  const indices = texts.map((text) => parseIndex(text, length));
  return [...new Set(indices)].filter((index) => index !== null);
}

/**
 * @param {URLSearchParams} parameters
 * @returns {Filter[]}
 */
function parseFilters(parameters) {
  const keys = [...parameters.keys()].filter((key) => key.startsWith(FILTER_PREFIX));
  const columnIndices = parseDistinctIndices(
    keys.map((key) => key.slice(FILTER_PREFIX.length)),
    payload.rows ? payload.columns.length : 0,
  );
  return columnIndices.map((columnIndex) => {
    const column = payload.columns[columnIndex];
    const texts = (parameters.get(FILTER_PREFIX + columnIndex) ?? "").split("_");
    if (column.kind === "categorical")
      return { columnIndex, levels: parseDistinctIndices(texts, column.levelLabels.length) };
    const [minimum = null, maximum = null] = texts
      .map(Number.parseFloat)
      .map((bound) => (Number.isFinite(bound) ? bound : null));
    return { columnIndex, minimum, maximum };
  });
}

/**
 * Parse the URL fragment. It is user input, so invalid values are ignored.
 *
 * @returns {State}
 */
export function readStateFromUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const requestedCount = Number(parameters.get("k"));
  const groupCount =
    requestedCount in payload.groupings ? requestedCount : payload.defaultGroupCount;
  const row = rows.rowNumbers.indexOf(Number(parameters.get("row")));
  const period = panel?.periodLabels.indexOf(parameters.get("time") ?? "") ?? -1;
  const sort = parameters.get("sort");
  const groupNames = [...parameters]
    .filter(([key, name]) => GROUP_NAME_PARAMETER.test(key) && name)
    .map(([key, name]) => [key.slice(GROUP_NAME_PREFIX.length), name]);
  return {
    groupCount,
    coloringKey: parameters.get("color") ?? "group",
    query: parameters.get("q") ?? "",
    showsTrajectory: parameters.has("path"),
    units: parseDistinctIndices((parameters.get("cells") ?? "").split("."), allUnits.length),
    group: parseIndex(parameters.get("group"), groupCount),
    row: row < 0 ? null : row,
    groupNames: Object.fromEntries(groupNames),
    filters: parseFilters(parameters),
    period: period < 0 ? null : period,
    sortOrder: sort ? { key: sort.replace(/^-/, ""), isDescending: sort.startsWith("-") } : null,
  };
}
