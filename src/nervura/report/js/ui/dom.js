// Element creation and lookup. Strings enter the DOM only as text nodes and attribute values.

/** @typedef {Record<string, string | number>} Attributes */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const OBJECT_URL_LIFETIME_MS = 60_000;

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function createElement(tag, attributes = {}, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function createSvgElement(tag, attributes = {}, ...children) {
  return populateElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

/**
 * Create a table row with one cell for each item of `contents`.
 *
 * @param {(Node | string)[]} contents
 * @param {"td" | "th"} cellTag
 */
export function createTableRow(contents, cellTag = "td") {
  return createElement("tr", {}, ...contents.map((content) => createElement(cellTag, {}, content)));
}

/**
 * @param {HTMLElement} headerRow
 * @param {HTMLElement[]} bodyRows
 * @param {string} className
 */
export function createTable(headerRow, bodyRows, className = "") {
  const head = createElement("thead", {}, headerRow);
  return createElement(
    "table",
    { class: className },
    head,
    createElement("tbody", {}, ...bodyRows),
  );
}

/**
 * Return the first descendant of `root` that matches `selector`, and throw if there is none.
 *
 * The result is typed as an input element, so that `value` and `checked` need no cast.
 *
 * @param {string} selector
 * @param {ParentNode} root
 */
export function getElement(selector, root = document) {
  const element = root.querySelector(selector);
  if (!element) throw new Error(`No element matches the selector "${selector}".`);
  return /** @type {HTMLInputElement} */ (element);
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
export function findElements(selector, root = document) {
  return /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * Return the event's target or its closest ancestor that matches `selector`, or null.
 *
 * @param {Event} event
 * @param {string} selector
 */
export function findClosestTarget(event, selector) {
  const element = event.target instanceof Element ? event.target.closest(selector) : null;
  return /** @type {HTMLElement | null} */ (element);
}

/**
 * Parse the content of the `<script type="application/json">` that matches `selector`.
 *
 * @param {string} selector
 */
export function readEmbeddedJson(selector) {
  return JSON.parse(getElement(selector).textContent);
}

/**
 * @param {Blob} blob
 * @param {string} fileName
 */
export function downloadBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  createElement("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), OBJECT_URL_LIFETIME_MS);
}
