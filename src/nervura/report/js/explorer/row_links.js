// Row links: any element with `data-row` focuses that row on hover, and selects it on click.
// The links in a `.link-list` are one stop for the Tab key, and the arrow keys move between them.

import { clearHover } from "nervura/explorer/hover.js";
import { payload, rows, uncertainRows, unusualRows } from "nervura/explorer/payload.js";
import {
  getRowGroup,
  isRowInScope,
  setHover,
  setSelection,
  state,
  updateState,
} from "nervura/explorer/state.js";
import { getQueryMatches, hasQuery } from "nervura/explorer/subset.js";
import { createSwatch } from "nervura/ui/colors.js";
import { createElement, findClosestTarget, findElements } from "nervura/ui/dom.js";
import { showTooltip } from "nervura/ui/tooltip.js";

/**
 * @param {number} row
 * @param {string} label
 */
export function createRowLink(row, label = rows.names[row]) {
  const badges = [
    ...(unusualRows.has(row) ? ["unusual"] : []),
    ...(uncertainRows.has(row) ? ["uncertain"] : []),
  ];
  return createElement(
    "button",
    { class: "link", "data-row": row },
    createSwatch(payload.palette[getRowGroup(row)] ?? "transparent"),
    label,
    ...badges.map((text) => createElement("span", { class: "badge" }, text)),
  );
}

/**
 * Replace the children of `container`, which is in a `.link-list`, and scroll the list to its top.
 *
 * @param {HTMLElement} container
 * @param {HTMLElement[]} children
 */
export function renderLinkList(container, children) {
  container.replaceChildren(...children);
  container.closest(".link-list")?.scrollTo({ top: 0 });
  resetTabStop(container);
  markSelectedLink(container);
}

/** @param {HTMLElement} container */
function findVisibleLinks(container) {
  return findElements("button[data-row]:not([hidden] *)", container);
}

/**
 * Make the first visible link the only stop for the Tab key.
 *
 * @param {HTMLElement} container
 */
export function resetTabStop(container) {
  for (const [index, link] of findVisibleLinks(container).entries()) link.tabIndex = index ? -1 : 0;
}

/** @param {HTMLElement} container */
export function markSelectedLink(container) {
  for (const link of findVisibleLinks(container))
    link.ariaCurrent = Number(link.dataset.row) === state.row ? "true" : null;
}

export function initializeRowLinks() {
  document.addEventListener("click", handleClick);
  document.addEventListener("keydown", handleKeyDown);
  document.addEventListener("pointerover", handlePointerOver);
  document.addEventListener("pointerout", (event) => {
    if (findClosestTarget(event, "[data-row]")) clearHover();
  });
}

/**
 * Select the link's row. The listed rows stay as they are if they include it.
 *
 * @param {MouseEvent} event
 */
function handleClick(event) {
  const link = findClosestTarget(event, "[data-row]");
  if (!link) return;
  const row = Number(link.dataset.row);
  const isListed = hasQuery() ? getQueryMatches().includes(row) : isRowInScope(row, state);
  if (isListed) updateState({ row });
  else setSelection({ row });
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const link = findClosestTarget(event, ".link-list [data-row]");
  const list = findClosestTarget(event, ".link-list");
  if (!link || !list) return;
  const links = /** @type {HTMLElement[]} */ (findVisibleLinks(list));
  const index = links.indexOf(link);
  /** @type {Record<string, number>} */
  const indicesByKey = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: links.length - 1 };
  if (!(event.key in indicesByKey)) return;
  event.preventDefault();
  const target = links[indicesByKey[event.key]] ?? link;
  for (const other of links) other.tabIndex = other === target ? 0 : -1;
  target.focus();
}

/** @param {PointerEvent} event */
function handlePointerOver(event) {
  const link = event.pointerType === "mouse" && findClosestTarget(event, "[data-row]");
  if (!link) return;
  const row = Number(link.dataset.row);
  setHover({ row }, !link.closest("#details"));
  if (link instanceof SVGElement) showTooltip(event, rows.names[row]);
}
