// The table of a panel's entities that moved between groups.

import { entityHistories, getPeriodLabel } from "nervura/explorer/panel.js";
import { payload, rows } from "nervura/explorer/payload.js";
import { createRowLink, renderLinkList } from "nervura/explorer/row_links.js";
import {
  getGroupName,
  getRowGroup,
  isRowInScope,
  state,
  subscribeToState,
} from "nervura/explorer/state.js";
import { getSubset, getSubsetDependencies } from "nervura/explorer/subset.js";
import { createSwatch } from "nervura/ui/colors.js";
import { createElement, createTableRow, getElement } from "nervura/ui/dom.js";
import { formatNumber } from "nervura/ui/format.js";

const MAX_LISTED_MOVES = 500;

/** @param {Panel} panel */
export function initializeMovesView(panel) {
  subscribeToState(
    () => [state.groupCount, state.groupNames, state.group, state.units, getSubsetDependencies()],
    () => renderMoves(panel),
  );
}

/**
 * Return the two rows to compare for each entity: those of the selected period and of the entity's
 * previous one or, for all periods, its first and last rows in the subset.
 */
function findRowPairs() {
  const subset = getSubset();
  return [...entityHistories.values()].flatMap((history) => {
    const subsetRows = history.filter((row) => subset.has(row));
    const end = subsetRows.at(-1) ?? -1;
    const start = state.period === null ? subsetRows[0] : history[history.indexOf(end) - 1];
    if (start === undefined || start === end) return [];
    return isRowInScope(start, state) || isRowInScope(end, state) ? [{ start, end }] : [];
  });
}

/** @param {number} row */
function createGroupLabel(row) {
  const group = getRowGroup(row);
  return createElement(
    "span",
    {},
    createSwatch(payload.palette[group]),
    `${getGroupName(group)} `,
    createElement("span", { class: "muted" }, getPeriodLabel(row)),
  );
}

/** @param {Panel} panel */
function renderMoves({ periodLabels }) {
  const pairs = findRowPairs();
  const moves = pairs
    .filter(({ start, end }) => getRowGroup(start) !== getRowGroup(end))
    .sort(
      (a, b) =>
        getRowGroup(a.start) - getRowGroup(b.start) || getRowGroup(a.end) - getRowGroup(b.end),
    );
  const tableRows = moves
    .slice(0, MAX_LISTED_MOVES)
    .map(({ start, end }) =>
      createTableRow([
        createRowLink(end, rows.nameColumn?.values[end] ?? rows.names[end]),
        createGroupLabel(start),
        createGroupLabel(end),
      ]),
    );
  renderLinkList(getElement("#moves tbody"), tableRows);
  const interval =
    state.period === null
      ? "between their first and last periods"
      : `in ${periodLabels[state.period]}`;
  const counts = `${formatNumber(moves.length)} of ${formatNumber(pairs.length)}`;
  const limitNote = moves.length > tableRows.length ? ` The first ${tableRows.length}:` : "";
  getElement("#moves-status").textContent = pairs.length
    ? `${counts}${rows.weights ? " listed" : ""} changed group ${interval}.${limitNote}`
    : "There is no earlier period to compare with.";
}
