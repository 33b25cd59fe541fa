// The panels of a frame. Pointer input adds points to a drawing, or rotates the 3-D camera.

import { drawPanel } from "nervura/lab/layers.js";
import { localizeText } from "nervura/lab/page_state.js";
import { createElement, getElement } from "nervura/ui/dom.js";

/** @typedef {(drawingName: string, point: number[]) => void} PointListener */

/** The minimum distance between consecutive points of a stroke, in panel coordinates. */
const MIN_STROKE_SPACING = 0.04;
const RADIANS_PER_PIXEL = 0.01;

const camera = { yaw: 0.6, pitch: 0.4 };
/** @type {PanelView[]} */
let views = [];

class PanelView {
  #caption = createElement("figcaption");
  #canvas = createElement("canvas", { role: "img" });
  #previousPoint = [Infinity, Infinity];
  #panel;
  #onPoint;
  element = createElement("figure", {}, this.#caption, this.#canvas);

  /**
   * @param {Panel} panel
   * @param {PointListener} onPoint
   */
  constructor(panel, onPoint) {
    this.#panel = panel;
    this.#onPoint = onPoint;
    this.#canvas.addEventListener("pointerdown", (event) => this.#handlePointer(event));
    this.#canvas.addEventListener("pointermove", (event) => this.#handlePointer(event));
  }

  /**
   * Update the caption and the layout. The canvas is unchanged until `drawCanvas`.
   *
   * @param {Panel} panel
   */
  setPanel(panel) {
    this.#panel = panel;
    this.#caption.textContent = this.#canvas.ariaLabel = localizeText(panel.title);
    this.element.classList.toggle("wide", panel.is_wide);
    this.#canvas.classList.toggle("drawable", panel.drawing_name !== null);
  }

  drawCanvas() {
    drawPanel(this.#canvas, this.#panel, camera);
  }

  /** @param {PointerEvent} event */
  #handlePointer(event) {
    if (event.type === "pointermove" && !event.buttons) return;
    if (this.#panel.layers.some(({ points }) => points[0]?.length === 3)) rotateCamera(event);
    else this.#addPoint(event);
  }

  /** @param {PointerEvent} event */
  #addPoint(event) {
    const { drawing_name, accepts_strokes } = this.#panel;
    if (drawing_name === null) return;
    const x = (2 * event.offsetX) / this.#canvas.clientWidth - 1;
    const y = 1 - (2 * event.offsetY) / this.#canvas.clientHeight;
    const spacing = Math.hypot(x - this.#previousPoint[0], y - this.#previousPoint[1]);
    if (event.type === "pointermove" && (!accepts_strokes || spacing < MIN_STROKE_SPACING)) return;
    this.#previousPoint = [x, y];
    this.#onPoint(drawing_name, [Math.round(100 * x) / 100, Math.round(100 * y) / 100]);
  }
}

function drawCanvases() {
  for (const view of views) view.drawCanvas();
}

/** @param {PointerEvent} event */
function rotateCamera(event) {
  camera.yaw += event.movementX * RADIANS_PER_PIXEL;
  camera.pitch += event.movementY * RADIANS_PER_PIXEL;
  drawCanvases();
}

/**
 * @param {Panel[]} panels
 * @param {PointListener} onPoint
 */
export function renderPanels(panels, onPoint) {
  if (panels.length !== views.length) {
    views = panels.map((panel) => new PanelView(panel, onPoint));
    getElement("#panels").replaceChildren(...views.map(({ element }) => element));
  }
  // A canvas's size depends on its siblings, so the whole layout is set before any is drawn.
  for (const [index, view] of views.entries()) view.setPanel(panels[index]);
  drawCanvases();
}

addEventListener("resize", drawCanvases);
