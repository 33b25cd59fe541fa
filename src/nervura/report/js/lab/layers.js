// Canvas rendering of a panel's layers and tick labels.

import { localizeText } from "nervura/lab/page_state.js";

/**
 * A layer's geometry and style, in CSS pixels.
 *
 * @typedef {object} RenderState
 * @property {CanvasRenderingContext2D} context
 * @property {number[][]} points
 * @property {(index: number) => string} getColor
 * @property {(index: number) => number} getSize
 * @property {Record<string, string>} theme
 */

/** @typedef {{ yaw: number, pitch: number }} Camera */

const THEME_COLOR_NAMES = ["text", "muted", "border", "alert", "surface"];
const FONT_FAMILY = "Inter, system-ui";
/** The canvas height, in CSS pixels, at which a layer's sizes are not scaled. */
const REFERENCE_HEIGHT = 460;
const MIN_OUTLINED_RADIUS = 4;
const PROJECTION_SCALE = 0.9;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[][]} points
 */
function strokePoints(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
}

/** @param {RenderState} state */
function drawMarkers({ context, points, getColor, getSize, theme }) {
  Object.assign(context, { strokeStyle: theme.text, lineWidth: 0.7 });
  for (const [index, [x, y]] of points.entries()) {
    context.fillStyle = getColor(index);
    context.beginPath();
    context.arc(x, y, getSize(index), 0, 2 * Math.PI);
    context.fill();
    if (getSize(index) >= MIN_OUTLINED_RADIUS) context.stroke();
  }
}

/** @param {RenderState} state */
function drawSegments({ context, points, getColor, getSize }) {
  for (let index = 0; 2 * index < points.length; index++) {
    Object.assign(context, { strokeStyle: getColor(index), lineWidth: getSize(index) });
    strokePoints(context, points.slice(2 * index, 2 * index + 2));
  }
}

/** @param {RenderState} state */
function drawPolyline({ context, points, getColor, getSize }) {
  Object.assign(context, { strokeStyle: getColor(0), lineWidth: getSize(0), lineJoin: "round" });
  strokePoints(context, points);
}

/**
 * Draw each text over an outline in the background color, which masks the lines beneath it.
 *
 * @param {RenderState} state
 * @param {Layer} layer
 */
function drawLabels({ context, points, getColor, getSize, theme }, { texts }) {
  Object.assign(context, {
    textAlign: "center",
    strokeStyle: theme.surface,
    lineWidth: 6,
    lineJoin: "round",
  });
  for (const [index, [x, y]] of points.entries()) {
    context.font = `${getSize(index)}px ${FONT_FAMILY}`;
    context.fillStyle = getColor(index);
    context.strokeText(texts[index], x, y);
    context.fillText(texts[index], x, y);
  }
}

/**
 * @param {RenderState} state
 * @param {Layer} layer
 */
function drawImage({ context, points, theme }, { pixels, is_smooth }) {
  const [[left, bottom], [right, top]] = points;
  const bytes = Uint8ClampedArray.from(atob(pixels), (character) => character.charCodeAt(0));
  const resolution = Math.sqrt(bytes.length / 4);
  const image = new OffscreenCanvas(resolution, resolution);
  image.getContext("2d")?.putImageData(new ImageData(bytes, resolution), 0, 0);
  Object.assign(context, {
    imageSmoothingEnabled: is_smooth,
    strokeStyle: theme.border,
    lineWidth: 1,
  });
  context.drawImage(image, left, top, right - left, bottom - top);
  context.strokeRect(left, top, right - left, bottom - top);
}

/** @type {Record<Layer["kind"], (state: RenderState, layer: Layer) => void>} */
const LAYER_RENDERERS = {
  markers: drawMarkers,
  segments: drawSegments,
  polyline: drawPolyline,
  labels: drawLabels,
  image: drawImage,
};

/**
 * Project a 3-D point orthographically. A 2-D point is returned unchanged.
 *
 * @param {number[]} point
 * @param {Camera} camera
 */
function projectPoint([x, y, z], { yaw, pitch }) {
  if (z === undefined) return [x, y];
  const depth = z * Math.cos(yaw) - x * Math.sin(yaw);
  return [
    PROJECTION_SCALE * (x * Math.cos(yaw) + z * Math.sin(yaw)),
    PROJECTION_SCALE * (y * Math.cos(pitch) - depth * Math.sin(pitch)),
  ];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Panel} panel
 * @param {Record<string, string>} theme
 * @param {number} margin
 */
function drawChartLabels(context, { tick_labels, series_names }, theme, margin) {
  const { clientWidth: width, clientHeight: height } = context.canvas;
  const [minYLabel, maxYLabel, maxXLabel] = tick_labels;
  Object.assign(context, {
    font: `${margin / 2}px ${FONT_FAMILY}`,
    fillStyle: theme.muted,
    textAlign: "left",
  });
  context.fillText(minYLabel, 8, height - margin / 2);
  context.fillText(maxYLabel, 8, margin / 2);
  context.textAlign = "right";
  context.fillText(maxXLabel, width - 8, height - margin / 2);
  for (const [index, name] of series_names.entries()) {
    context.fillStyle = index ? theme.alert : theme.text;
    context.fillText(localizeText(name), width - 8, margin * (0.5 + 0.7 * index));
  }
}

/**
 * Resize the canvas's bitmap to its layout size, and draw `panel` on it.
 *
 * @param {HTMLCanvasElement} canvas
 * @param {Panel} panel
 * @param {Camera} camera
 */
export function drawPanel(canvas, panel, camera) {
  const context = canvas.getContext("2d");
  if (!context) return;
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";

  const style = getComputedStyle(canvas);
  const theme = Object.fromEntries(
    THEME_COLOR_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]),
  );
  const scale = Math.max(0.85, height / REFERENCE_HEIGHT);
  const isChart = panel.tick_labels.length > 0;
  const margin = isChart ? 26 * scale : 0;
  const [minX, minY, maxX, maxY] = panel.bounds;
  for (const layer of panel.layers) {
    const points = layer.points
      .map((point) => projectPoint(point, camera))
      .map(([x, y]) => [
        margin + ((x - minX) / (maxX - minX)) * (width - 2 * margin),
        height - margin - ((y - minY) / (maxY - minY)) * (height - 2 * margin),
      ]);
    const colors = layer.colors.map((color) => theme[color] ?? color);
    LAYER_RENDERERS[layer.kind](
      {
        context,
        points,
        theme,
        getColor: (index) => colors[index % colors.length],
        getSize: (index) => layer.sizes[index % layer.sizes.length] * scale,
      },
      layer,
    );
  }
  if (isChart) drawChartLabels(context, panel, theme, margin);
}
