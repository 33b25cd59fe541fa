// The page's single tooltip element.

import { getElement } from "nervura/ui/dom.js";

/**
 * Display `text` next to the pointer, within the viewport.
 *
 * @param {MouseEvent} event
 * @param {string} text
 */
export function showTooltip(event, text) {
  const tooltip = getElement("#tooltip");
  tooltip.hidden = false;
  tooltip.textContent = text;
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const fitsBelow = event.clientY + 18 + tooltip.offsetHeight <= innerHeight;
  const top = fitsBelow ? event.clientY + 18 : event.clientY - tooltip.offsetHeight - 10;
  tooltip.style.left = `${Math.max(0, left)}px`;
  tooltip.style.top = `${top}px`;
}

export function hideTooltip() {
  getElement("#tooltip").hidden = true;
}
