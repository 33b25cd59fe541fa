// The history of each entity in a panel.

import { allRows, panel, rows } from "nervura/explorer/payload.js";

const { rowEntities: entities = [], rowPeriods: periods = [] } = panel ?? {};

/** By entity: its rows that have a unit and a period, in chronological order. */
export const entityHistories = Map.groupBy(
  allRows
    .filter((row) => rows.units[row] >= 0 && entities[row] >= 0 && periods[row] >= 0)
    .sort((a, b) => periods[a] - periods[b]),
  (row) => entities[row],
);

/**
 * Return the history of the row's entity.
 *
 * @param {number} row
 */
export function getEntityHistory(row) {
  return entityHistories.get(entities[row]) ?? [];
}

/** @param {number} row */
export function getPeriodLabel(row) {
  return panel?.periodLabels[periods[row]] ?? "";
}
