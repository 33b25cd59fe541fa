// The store: the state, the transient hover, and the views that subscribe to them.

import { allUnits, payload, rows } from "nervura/explorer/payload.js";
import { readStateFromUrl, writeStateToUrl } from "nervura/explorer/url_state.js";
import { formatCount } from "nervura/ui/format.js";

/** @type {MapSelection} */
const EMPTY_SELECTION = { units: [], group: null, row: null };
export const state = readStateFromUrl();

/** @type {{ selection: MapSelection, isPreviewed: boolean } | null} */
let hover = null;
/** @type {{ getDependencies: () => unknown, render: () => void, snapshot?: string }[]} */
const subscribers = [];

/**
 * Call `render` now, and again whenever the JSON of `getDependencies()` changes.
 *
 * @param {() => unknown} getDependencies
 * @param {() => void} render
 */
export function subscribeToState(getDependencies, render) {
  subscribers.push({ getDependencies, render });
  notifySubscribers();
}

function notifySubscribers() {
  for (const subscriber of subscribers) {
    const snapshot = JSON.stringify(subscriber.getDependencies());
    if (snapshot === subscriber.snapshot) continue;
    subscriber.snapshot = snapshot;
    subscriber.render();
  }
}

/**
 * Apply `changes`, clear the hover, and mirror the state to the URL.
 *
 * @param {Partial<State>} changes
 */
export function updateState(changes) {
  Object.assign(state, changes);
  hover = null;
  writeStateToUrl(state);
  notifySubscribers();
}

/**
 * Replace the selection and the search query, which both determine the listed rows.
 *
 * @param {Partial<MapSelection & { query: string }>} selection
 */
export function setSelection(selection) {
  updateState({ ...EMPTY_SELECTION, query: "", ...selection });
}

/**
 * @param {Partial<MapSelection> | null} selection
 * @param {boolean} isPreviewed Whether the sidebar's details display it. False for a link inside
 *   them, which would otherwise be replaced under the pointer.
 */
export function setHover(selection, isPreviewed = true) {
  hover = selection && { selection: { ...EMPTY_SELECTION, ...selection }, isPreviewed };
  notifySubscribers();
}

/** Return the filters that have a level or a bound. A new filter has neither. */
export function getActiveFilters() {
  return state.filters.filter((filter) =>
    "levels" in filter ? filter.levels.length : filter.minimum !== null || filter.maximum !== null,
  );
}

export function getGrouping() {
  return payload.groupings[state.groupCount];
}

/**
 * Return the group that colors `unit`. Some of its rows can belong to other groups.
 *
 * @param {number} unit
 */
export function getUnitGroup(unit) {
  return getGrouping().unitGroups[unit];
}

/**
 * Return the row's group, or -1 if it has none.
 *
 * @param {number} row
 */
export function getRowGroup(row) {
  return getGrouping().rowGroups[row];
}

/**
 * @param {number} group
 * @param {number} groupCount
 */
export function getGroupName(group, groupCount = state.groupCount) {
  return state.groupNames[`${groupCount}.${group}`] ?? payload.groupings[groupCount].names[group];
}

/**
 * Store the user's name for `group`. An empty name restores the embedded one.
 *
 * @param {number} group
 * @param {string} name
 */
export function renameGroup(group, name) {
  const key = `${state.groupCount}.${group}`;
  const { [key]: _, ...otherNames } = state.groupNames;
  const isEmbeddedName = !name || name === getGrouping().names[group];
  updateState({ groupNames: isEmbeddedName ? otherNames : { ...otherNames, [key]: name } });
}

/**
 * @param {MapSelection} selection
 * @returns {ResolvedSelection}
 */
function resolveSelection({ units, group, row }) {
  if (row !== null) {
    const unit = rows.units[row];
    return { group: null, row, units: unit < 0 ? [] : [unit], title: rows.names[row] };
  }
  if (group !== null) {
    const groupUnits = allUnits.filter((unit) => getUnitGroup(unit) === group);
    return { group, row, units: groupUnits, title: getGroupName(group) };
  }
  const title = units.length === 1 ? `Cell ${units[0]}` : formatCount(units.length, "cell");
  const isFiltered = getActiveFilters().length > 0 || state.period !== null;
  const emptyTitle = isFiltered ? "The filtered rows" : "The whole table";
  return { group, row, units, title: units.length ? title : emptyTitle };
}

/** Return the selection, regardless of any hover. */
export function getMapSelection() {
  return resolveSelection(state);
}

/** Return the selected units or group, regardless of any hover and of the selected row. */
export function getScope() {
  return resolveSelection({ ...state, row: null });
}

/** Return the hovered units or group, or else the selected ones. A row has no effect on it. */
export function getFocusedScope() {
  return hover?.selection.row === null ? resolveSelection(hover.selection) : getScope();
}

/** Return what the maps highlight: the hovered item if there is one, or else the selection. */
export function getFocus() {
  return resolveSelection(hover?.selection ?? state);
}

/** Return what the sidebar's details describe. */
export function getPreviewedFocus() {
  return resolveSelection(hover?.isPreviewed ? hover.selection : state);
}

/**
 * Return whether `row` is in the group or units of `scope`. An empty scope contains every row.
 *
 * @param {number} row
 * @param {MapSelection} scope
 */
export function isRowInScope(row, { units, group }) {
  if (group !== null) return getRowGroup(row) === group;
  return !units.length || units.includes(rows.units[row]);
}

addEventListener("hashchange", () => updateState(readStateFromUrl()));
