// The selected tab, the language and the bench's settings. The URL fragment stores all three.

import { readEmbeddedJson } from "nervura/ui/dom.js";

/** @type {Bench[]} */
export const benches = readEmbeddedJson("#benches");

function readParameters() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Write `changes` to the URL, without adding a history entry.
 *
 * @param {Settings} changes
 */
export function updateParameters(changes) {
  const parameters = readParameters();
  for (const [name, value] of Object.entries(changes)) {
    parameters.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  history.replaceState(null, "", `#${parameters}`);
}

export function getTabName() {
  return readParameters().get("bench") ?? benches[0].name;
}

/**
 * Return the URL of a tab with its default settings, in the current language.
 *
 * @param {string} tabName
 */
export function getTabUrl(tabName) {
  return `#${new URLSearchParams({ bench: tabName, lang: getLanguage() })}`;
}

/** @returns {keyof LocalizedText} */
export function getLanguage() {
  const language = readParameters().get("lang") ?? navigator.language.slice(0, 2);
  return language === "pt" ? "pt" : "en";
}

/**
 * Select the current language's version of `text`.
 *
 * @param {LocalizedText} text
 */
export function localizeText(text) {
  return text[getLanguage()];
}

/**
 * Return the control's default if `text` is absent or malformed. The server validates ranges.
 *
 * @param {Control} control
 * @param {string | null} text
 * @returns {SettingValue}
 */
function parseSetting(control, text) {
  if (text === null) return control.default;
  if (typeof control.default === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    return control.default;
  }
}

/**
 * @param {Bench} bench
 * @returns {Settings}
 */
export function getSettings(bench) {
  const parameters = readParameters();
  return Object.fromEntries(
    bench.controls.map((control) => [
      control.name,
      parseSetting(control, parameters.get(control.name)),
    ]),
  );
}
