// The form elements of a bench's controls, built from the server's declarations.

import { localizeText } from "nervura/lab/page_state.js";
import { createElement } from "nervura/ui/dom.js";

/** @typedef {(value: SettingValue) => void} ValueListener */

/**
 * @param {ToggleControl} control
 * @param {SettingValue} value
 * @param {ValueListener} onChange
 */
function createCheckbox({ name }, value, onChange) {
  const input = createElement("input", { name, type: "checkbox" });
  input.checked = Boolean(value);
  input.addEventListener("input", () => onChange(input.checked));
  return [input];
}

/**
 * @param {SliderControl} control
 * @param {SettingValue} value
 * @param {ValueListener} onChange
 */
function createSlider({ name, minimum, maximum, step }, value, onChange) {
  const input = createElement("input", { name, type: "range", min: minimum, max: maximum, step });
  input.value = String(value);
  const output = createElement("output", {}, input.value);
  input.addEventListener("input", () => {
    output.value = input.value;
    onChange(Number(input.value));
  });
  return [output, input];
}

/**
 * @param {ChoiceControl} control
 * @param {SettingValue} value
 * @param {ValueListener} onChange
 */
function createSelect({ name, options }, value, onChange) {
  const select = createElement("select", { name });
  for (const [optionValue, pt] of Object.entries(options)) {
    select.add(new Option(localizeText({ en: optionValue.replace("_", " "), pt }), optionValue));
  }
  select.value = String(value);
  select.addEventListener("input", () => onChange(select.value));
  return [select];
}

/**
 * @param {TextControl} control
 * @param {SettingValue} value
 * @param {ValueListener} onChange
 */
function createTextField({ name, max_length, line_count }, value, onChange) {
  const attributes = { name, maxlength: max_length, spellcheck: "false" };
  const field =
    line_count > 1
      ? createElement("textarea", { ...attributes, rows: line_count })
      : createElement("input", { ...attributes, type: "text" });
  field.value = String(value);
  field.addEventListener("input", () => onChange(field.value));
  return [field];
}

/**
 * Create the labelled input of `control`. A drawing is edited on a panel, so it gets a button that
 * clears it.
 *
 * @param {Control} control
 * @param {SettingValue} value
 * @param {ValueListener} onChange
 * @returns {HTMLElement}
 */
export function createControl(control, value, onChange) {
  const label = localizeText(control.label);
  switch (control.kind) {
    case "toggle":
      return createElement("label", {}, label, ...createCheckbox(control, value, onChange));
    case "slider":
      return createElement("label", {}, label, ...createSlider(control, value, onChange));
    case "choice":
      return createElement("label", {}, label, ...createSelect(control, value, onChange));
    case "text":
      return createElement("label", {}, label, ...createTextField(control, value, onChange));
    case "drawing": {
      const button = createElement("button", { type: "button", name: control.name }, label);
      button.addEventListener("click", () => onChange([]));
      return button;
    }
  }
}

/**
 * @param {Control} control
 * @param {Settings} settings
 */
export function isControlVisible({ visible_when }, settings) {
  const conditions = Object.entries(visible_when);
  return !conditions.length || conditions.some(([name, values]) => values.includes(settings[name]));
}
