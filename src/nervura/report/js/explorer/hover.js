// Mouse hover over a unit: its tooltip, and the temporary focus.

import { getGroupName, getUnitGroup, setHover } from "nervura/explorer/state.js";
import { formatSubsetCount } from "nervura/explorer/subset.js";
import { getUnitTotals } from "nervura/explorer/totals.js";
import { hideTooltip, showTooltip } from "nervura/ui/tooltip.js";

/**
 * @param {PointerEvent} event
 * @param {number} unit
 * @param {Coloring} coloring
 */
export function hoverUnit(event, unit, coloring) {
  if (event.pointerType !== "mouse") return;
  const lines = [
    getGroupName(getUnitGroup(unit)),
    formatSubsetCount(getUnitTotals().rowCounts[unit]),
  ];
  if (coloring.describeUnit) lines.push(`${coloring.title}: ${coloring.describeUnit(unit)}`);
  showTooltip(event, lines.join("\n"));
  setHover({ units: [unit] });
}

export function clearHover() {
  hideTooltip();
  setHover(null);
}
