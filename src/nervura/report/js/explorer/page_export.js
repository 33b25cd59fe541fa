// Export of the page itself, with the current number of groups and the user's names built in.

import { getGroupName, state } from "nervura/explorer/state.js";
import { findElements, getElement } from "nervura/ui/dom.js";

/** Modules are evaluated before `main.js` initializes any view, so this is the original page. */
const originalRoot = /** @type {HTMLElement} */ (document.documentElement.cloneNode(true));

export function exportPage() {
  const root = /** @type {HTMLElement} */ (originalRoot.cloneNode(true));
  const script = getElement("#payload", root);
  /** @type {Payload} */
  const payload = JSON.parse(script.textContent);
  payload.defaultGroupCount = state.groupCount;
  for (const [count, grouping] of Object.entries(payload.groupings)) {
    grouping.names = grouping.names.map((_, group) => getGroupName(group, Number(count)));
    // The cards are also read where scripts do not run, such as in a mail client's preview.
    const headings = findElements(`.cards[data-group-count="${count}"] .name`, root);
    for (const [group, heading] of headings.entries()) heading.textContent = grouping.names[group];
  }
  // An unescaped "</script>" in a name would end the element.
  script.textContent = JSON.stringify(payload).replaceAll("<", "\\u003c");
  return new Blob(["<!doctype html>\n", root.outerHTML], { type: "text/html" });
}
