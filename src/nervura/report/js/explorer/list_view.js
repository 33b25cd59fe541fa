// The list of rows in the sidebar: the search results, or the rows of the focused units or group.

import { createRowLink, markSelectedLink, renderLinkList } from "nervura/explorer/row_links.js";
import {
  getFocusedScope,
  setSelection,
  state,
  subscribeToState,
  updateState,
} from "nervura/explorer/state.js";
import {
  findSelectedRows,
  formatSubsetCount,
  getQueryMatches,
  getSubsetDependencies,
  hasQuery,
} from "nervura/explorer/subset.js";
import { countScopeRows } from "nervura/explorer/totals.js";
import { createElement, getElement } from "nervura/ui/dom.js";
import { formatCount, formatNumber } from "nervura/ui/format.js";

const MAX_LIST_LENGTH = 200;

/** The list depends on no row's hover or selection, so it stays still while the user is in it. */
export function initializeListView() {
  const [searchInput, list] = [getElement("#search"), getElement("#row-list")];
  searchInput.addEventListener("input", () => setSelection({ query: searchInput.value }));
  searchInput.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && hasQuery())
      updateState({ row: findSelectedRows(state)[0] ?? null });
    if (event.key !== "ArrowDown") return;
    list.querySelector("button")?.focus();
    event.preventDefault();
  });
  subscribeToState(
    () => [state.query, state.groupCount, hasQuery() || getFocusedScope(), getSubsetDependencies()],
    renderList,
  );
  subscribeToState(
    () => state.row,
    () => markSelectedLink(list),
  );
}

/**
 * @param {number} matchCount
 * @param {ResolvedSelection} scope
 */
function describeList(matchCount, scope) {
  const listedCount = Math.min(matchCount, MAX_LIST_LENGTH);
  const totalCount = hasQuery() ? matchCount : countScopeRows(scope);
  const prefix = listedCount < totalCount ? `${listedCount} of ` : "";
  if (!hasQuery()) {
    const suffix = scope.group === null && scope.units.length === 1 ? " in this cell" : "";
    return prefix + formatSubsetCount(totalCount) + suffix;
  }
  const hiddenCount = getQueryMatches().length - matchCount;
  const suffix = hiddenCount ? `, and ${formatNumber(hiddenCount)} filtered out` : "";
  return `${prefix}${formatCount(totalCount, "row")} found${suffix}`;
}

function renderList() {
  const scope = getFocusedScope();
  const matches = findSelectedRows(scope);
  const items = matches
    .slice(0, MAX_LIST_LENGTH)
    .map((row) => createElement("li", {}, createRowLink(row)));
  getElement("#search").value = state.query;
  getElement("#row-list-title").textContent = describeList(matches.length, scope);
  renderLinkList(getElement("#row-list"), items);
}
