// Color scales and their legends. Colors are "#rrggbb" strings.

import { createElement } from "nervura/ui/dom.js";

/** @typedef {{ swatches: [color: string, label: string][] }} CategoricalLegend */
/** @typedef {{ ramp: string[], tickLabels: string[] }} ContinuousLegend */
/** @typedef {CategoricalLegend | ContinuousLegend} Legend */

/** @param {string} color */
function parseChannels(color) {
  return [1, 3, 5].map((offset) => Number.parseInt(color.slice(offset, offset + 2), 16));
}

/**
 * Interpolate linearly between evenly spaced colors. `fraction` is clamped to [0, 1], and NaN
 * counts as 0.
 *
 * @param {string[]} ramp
 * @param {number} fraction
 */
export function interpolateColor(ramp, fraction) {
  const position = Math.min(1, Math.max(0, fraction || 0)) * (ramp.length - 1);
  const index = Math.min(ramp.length - 2, Math.floor(position));
  const end = parseChannels(ramp[index + 1]);
  const channels = parseChannels(ramp[index]).map(
    (start, channel) => start + (end[channel] - start) * (position - index),
  );
  return `#${channels.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;
}

/**
 * Return whether the luma of `color` is low enough to need light text.
 *
 * @param {string} color
 */
export function isDarkColor(color) {
  const [red, green, blue] = parseChannels(color);
  return 0.3 * red + 0.59 * green + 0.11 * blue < 120;
}

/** @param {string} color */
export function createSwatch(color) {
  return createElement("i", { class: "swatch", style: `background: ${color}` });
}

/** @param {Legend} legend */
export function createLegendItems(legend) {
  if ("swatches" in legend) {
    return legend.swatches.map(([color, label]) =>
      createElement("span", {}, createSwatch(color), label),
    );
  }
  const gradient = createElement("i", {
    style: `background: linear-gradient(90deg, ${legend.ramp})`,
  });
  const ticks = legend.tickLabels.map((label) => createElement("span", {}, label));
  return [
    createElement("span", { class: "color-bar" }, gradient, createElement("span", {}, ...ticks)),
  ];
}
