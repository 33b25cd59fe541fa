// The sidebar's header. On a narrow screen the sidebar is a bar that expands to show a selection.

import {
  getMapSelection,
  getPreviewedFocus,
  setSelection,
  state,
  subscribeToState,
  updateState,
} from "nervura/explorer/state.js";
import { hasQuery } from "nervura/explorer/subset.js";
import { getElement } from "nervura/ui/dom.js";

const sidebar = getElement("#sidebar");
const toggleButton = getElement("#toggle-sidebar");
const scrollState = { selectionKey: "", isPreview: false, top: 0 };

export function initializeSidebarView() {
  toggleButton.addEventListener("click", () => setExpanded(toggleButton.ariaExpanded !== "true"));
  getElement("#clear-selection").addEventListener("click", () =>
    state.row === null ? setSelection({}) : updateState({ row: null }),
  );
  subscribeToState(() => [state.units, state.group, state.row, state.query], renderSelection);
  subscribeToState(getPreviewedFocus, renderDetailsHeader);
}

/** The scroll position of the selection's details survives the previews of hovered items. */
function renderDetailsHeader() {
  const details = getElement("#details");
  const { title } = getPreviewedFocus();
  const selectionKey = JSON.stringify([state.units, state.group, state.row]);
  if (selectionKey !== scrollState.selectionKey) scrollState.top = 0;
  else if (!scrollState.isPreview) scrollState.top = details.scrollTop;
  Object.assign(scrollState, { selectionKey, isPreview: title !== getMapSelection().title });
  getElement("#focus-title").textContent = title;
  // The other subscribers have yet to render the details.
  queueMicrotask(() => details.scrollTo({ top: scrollState.isPreview ? 0 : scrollState.top }));
}

/** @param {boolean} isExpanded */
function setExpanded(isExpanded) {
  sidebar.classList.toggle("expanded", isExpanded);
  toggleButton.ariaExpanded = String(isExpanded);
  toggleButton.textContent = isExpanded ? "Hide" : "Show";
}

function renderSelection() {
  const hasSelection =
    state.units.length > 0 || state.group !== null || state.row !== null || hasQuery();
  sidebar.dataset.content = state.row === null ? (hasQuery() ? "matches" : "scope") : "row";
  getElement("#clear-selection").ariaDisabled = String(!hasSelection);
  setExpanded(hasSelection);
}
