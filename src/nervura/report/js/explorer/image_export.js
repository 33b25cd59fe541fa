// Export of the main map as SVG or PNG, with its current coloring, overlay and legend.

import { createColoring } from "nervura/explorer/colorings.js";
import { describeSubset } from "nervura/explorer/filters_view.js";
import { payload } from "nervura/explorer/payload.js";
import { state } from "nervura/explorer/state.js";
import { interpolateColor } from "nervura/ui/colors.js";
import { createElement, createSvgElement, getElement } from "nervura/ui/dom.js";

const IMAGE_WIDTH = 1000;
const MARGIN = 20;
const MAP_WIDTH = IMAGE_WIDTH - 2 * MARGIN;
const MAX_MAP_HEIGHT = 900;
const LINE_HEIGHT = 22;
const FONT_FAMILY = "system-ui, sans-serif";
/** The program that opens the SVG file may substitute a wider font. */
const FONT_WIDTH_MARGIN = 1.12;
const PNG_SCALE = 2;

/**
 * Split `text` into lines of at most `maxWidth` pixels, at spaces or else within a word.
 *
 * @param {string} text
 * @param {number} maxWidth
 * @param {string} font
 */
function wrapText(text, maxWidth, font) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  context.font = `${font} ${FONT_FAMILY}`;
  /** @param {string} line */
  const fits = (line) => context.measureText(line).width * FONT_WIDTH_MARGIN <= maxWidth;
  const tokens = text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]));
  const lines = [""];
  for (const token of tokens) {
    if (fits(lines.at(-1) + token)) lines[lines.length - 1] += token;
    else lines.push(token);
  }
  return lines;
}

/**
 * @param {string[]} lines
 * @param {number} x
 * @param {number} baseline Of the first line.
 * @param {Record<string, number>} attributes
 */
function createTextLines(lines, x, baseline, attributes = {}) {
  return lines.map((line, index) =>
    createSvgElement("text", { x, y: baseline + index * LINE_HEIGHT, ...attributes }, line),
  );
}

/**
 * Lay the swatches out in two columns, and wrap their labels.
 *
 * @param {import("nervura/ui/colors.js").CategoricalLegend} legend
 * @param {number} top
 */
function createSwatchLegend({ swatches }, top) {
  const columnWidth = MAP_WIDTH / 2;
  const elements = [];
  let [y, bottom] = [top, top];
  for (const [index, [fill, label]] of swatches.entries()) {
    if (index % 2 === 0) y = bottom;
    const x = MARGIN + (index % 2) * columnWidth;
    const lines = wrapText(label, columnWidth - 32, "14px");
    elements.push(
      createSvgElement("rect", { x, y, width: 14, height: 14, rx: 3, fill }),
      ...createTextLines(lines, x + 22, y + 12),
    );
    bottom = Math.max(bottom, y + lines.length * LINE_HEIGHT + 4);
  }
  return { elements, height: bottom - top };
}

/**
 * @param {import("nervura/ui/colors.js").ContinuousLegend} legend
 * @param {number} top
 */
function createColorBar({ ramp, tickLabels }, top) {
  const left = 350;
  const segments = Array.from({ length: 60 }, (_, index) =>
    createSvgElement("rect", {
      x: left + 5 * index,
      y: top,
      width: 6,
      height: 12,
      fill: interpolateColor(ramp, index / 59),
    }),
  );
  const ticks = tickLabels.map((label, index) =>
    createSvgElement(
      "text",
      { x: left + 150 * index, y: top + 30, "text-anchor": "middle" },
      label,
    ),
  );
  return { elements: [...segments, ...ticks], height: 40 };
}

export function exportMapAsSvg() {
  const map = getElement("#map");
  const { title, legend } = createColoring(state.coloringKey);
  const heading = [`${payload.sourceName}: ${title}`, ...describeSubset()].join("; ");
  const headingLines = wrapText(heading, MAP_WIDTH, "600 18px");
  const mapTop = 28 + headingLines.length * LINE_HEIGHT;
  const mapHeight = Math.min(
    MAX_MAP_HEIGHT,
    Math.round((MAP_WIDTH * map.clientHeight) / map.clientWidth),
  );
  const mapCopy = createSvgElement(
    "svg",
    {
      x: MARGIN,
      y: mapTop,
      width: MAP_WIDTH,
      height: mapHeight,
      viewBox: map.getAttribute("viewBox") ?? "",
    },
    ...[...map.children].map((layer) => layer.cloneNode(true)),
  );
  const legendTop = mapTop + mapHeight + 16;
  const { elements: legendElements, height: legendHeight } =
    "swatches" in legend
      ? createSwatchLegend(legend, legendTop)
      : createColorBar(legend, legendTop);
  const size = { width: IMAGE_WIDTH, height: legendTop + legendHeight + 14 };
  const image = createSvgElement(
    "svg",
    {
      ...size,
      viewBox: `0 0 ${size.width} ${size.height}`,
      "font-family": FONT_FAMILY,
      "font-size": 14,
      fill: "#1d2730",
    },
    createSvgElement("rect", { ...size, fill: "#fff" }),
    ...createTextLines(headingLines, MARGIN, 32, { "font-size": 18, "font-weight": 600 }),
    mapCopy,
    ...legendElements,
  );
  // XML 1.0 cannot represent most control characters.
  const markup = new XMLSerializer().serializeToString(image).replace(/\p{Cc}/gu, " ");
  return new Blob([markup], { type: "image/svg+xml" });
}

export async function exportMapAsPng() {
  const image = createElement("img", { src: URL.createObjectURL(exportMapAsSvg()) });
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}
