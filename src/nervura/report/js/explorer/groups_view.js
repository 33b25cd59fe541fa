// The group cards: the number of groups, selection and renaming.

import { initializeCardFigures } from "nervura/explorer/card_figures.js";
import {
  getFocus,
  getGroupName,
  getRowGroup,
  getUnitGroup,
  renameGroup,
  setHover,
  setSelection,
  state,
  subscribeToState,
  updateState,
} from "nervura/explorer/state.js";
import { createElement, findClosestTarget, findElements, getElement } from "nervura/ui/dom.js";

const MAX_NAME_LENGTH = 120;

export function initializeGroupsView() {
  for (const radio of findElements("#group-count input")) {
    radio.addEventListener("change", () =>
      updateState({ groupCount: Number(radio.value), group: null }),
    );
  }
  for (const card of findElements(".card")) addCardListeners(card);
  subscribeToState(() => [state.groupCount, state.groupNames], renderCards);
  subscribeToState(() => [state.groupCount, getFocus()], highlightCards);
  initializeCardFigures();
}

/** @param {HTMLElement} card */
function addCardListeners(card) {
  const group = Number(card.dataset.group);
  card.addEventListener("pointerenter", (event) => {
    if (event.pointerType === "mouse") setHover({ group });
  });
  card.addEventListener("pointerleave", () => setHover(null));
  card.addEventListener("click", (event) => {
    if (findClosestTarget(event, ".rename")) {
      openNameEditor(card, group);
    } else if (!findClosestTarget(event, "input, [data-row]")) {
      setSelection({ group: state.group === group ? null : group });
    }
  });
}

function findVisibleCards() {
  return findElements(`.cards[data-group-count="${state.groupCount}"] .card`);
}

function renderCards() {
  for (const element of findElements("#groups [data-group-count]")) {
    element.hidden = Number(element.dataset.groupCount) !== state.groupCount;
  }
  for (const radio of findElements("#group-count input")) {
    radio.checked = Number(radio.value) === state.groupCount;
  }
  for (const [group, card] of findVisibleCards().entries()) {
    getElement(".name", card).textContent = getGroupName(group);
  }
}

function highlightCards() {
  const focus = getFocus();
  const focusedGroup = focus.row === null ? focus.group : getRowGroup(focus.row);
  const focusedGroups = new Set(
    focusedGroup === null ? focus.units.map(getUnitGroup) : [focusedGroup],
  );
  for (const [group, card] of findVisibleCards().entries()) {
    card.classList.toggle("current", focusedGroups.has(group));
    getElement(".name", card).ariaPressed = String(state.group === group);
  }
}

/**
 * Cover the card's heading with a text input. Blur and Enter commit the name, and Escape cancels.
 *
 * @param {HTMLElement} card
 * @param {number} group
 */
function openNameEditor(card, group) {
  const heading = getElement("h3", card);
  const input = createElement("input", {
    type: "text",
    value: getGroupName(group),
    maxlength: MAX_NAME_LENGTH,
    "aria-label": "Group name",
  });
  const isDuplicate = () =>
    findVisibleCards().some(
      (_, other) => other !== group && getGroupName(other) === input.value.trim(),
    );
  function commitName() {
    input.remove();
    heading.style.visibility = "";
    if (!isDuplicate()) renameGroup(group, input.value.trim());
  }
  heading.style.visibility = "hidden";
  heading.after(input);
  input.focus();
  input.select();
  input.addEventListener("blur", commitName, { once: true });
  input.addEventListener("input", () =>
    input.setCustomValidity(isDuplicate() ? "Another group has this name." : ""),
  );
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || (event.key !== "Escape" && event.key !== "Enter")) return;
    if (event.key === "Escape") input.value = getGroupName(group);
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape" || input.reportValidity()) getElement(".rename", card).focus();
  });
}
