// The explorer's entry point, which initializes the views.

import { initializeExportsView } from "nervura/explorer/exports_view.js";
import { initializeFiltersView } from "nervura/explorer/filters_view.js";
import { initializeGroupsView } from "nervura/explorer/groups_view.js";
import { initializeListView } from "nervura/explorer/list_view.js";
import { initializeMapOverlay } from "nervura/explorer/map_overlay.js";
import { initializeMapView } from "nervura/explorer/map_view.js";
import { initializeMovesView } from "nervura/explorer/moves_view.js";
import { panel, payload, rows } from "nervura/explorer/payload.js";
import { initializePlanesView } from "nervura/explorer/planes_view.js";
import { initializeProfileView } from "nervura/explorer/profile_view.js";
import { initializeRowLinks } from "nervura/explorer/row_links.js";
import { initializeRowView } from "nervura/explorer/row_view.js";
import { initializeSidebarView } from "nervura/explorer/sidebar_view.js";
import { initializeSliderView } from "nervura/explorer/slider_view.js";
import { setSelection } from "nervura/explorer/state.js";
import { initializeTableView } from "nervura/explorer/table_view.js";
import { initializeTimelineView } from "nervura/explorer/timeline_view.js";
import { initializeUnusualView } from "nervura/explorer/unusual_view.js";
import { initializeWorldView } from "nervura/explorer/world_view.js";

document.documentElement.classList.add("js");
initializeGroupsView();
initializeMapView();
initializeMapOverlay();
initializeSidebarView();
initializeProfileView();
initializePlanesView();
initializeExportsView();
if (payload.rows) {
  initializeFiltersView();
  initializeListView();
  initializeRowView();
  initializeRowLinks();
  initializeTableView();
  initializeUnusualView();
  initializeWorldView();
}
if (rows.timestamps) initializeTimelineView();
if (panel) {
  initializeSliderView(panel);
  initializeMovesView(panel);
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") setSelection({});
});
