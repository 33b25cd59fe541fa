// The view of the open bench. It passes changed settings to the player, and renders its frames.

import { createControl, isControlVisible } from "nervura/lab/controls.js";
import { getSettings, localizeText, updateParameters } from "nervura/lab/page_state.js";
import { renderPanels } from "nervura/lab/panels.js";
import { Player } from "nervura/lab/player.js";
import { createElement, createTable, createTableRow, getElement } from "nervura/ui/dom.js";

const form = getElement("#controls");
const player = new Player(renderFrame);
/** @type {Bench | null} */
let currentBench = null;

/**
 * Display `bench` and start a run of it. Null hides the view and stops playback.
 *
 * @param {Bench | null} bench
 */
export function openBench(bench) {
  currentBench = bench;
  getElement("#bench").hidden = !bench;
  if (bench) renderControls(bench);
  player.loadBench(bench);
}

/** @param {Bench} bench */
function renderControls(bench) {
  const settings = getSettings(bench);
  form.replaceChildren(
    ...bench.controls.map((control) =>
      createControl(control, settings[control.name], (value) =>
        changeSettings(bench, { [control.name]: value }),
      ),
    ),
  );
  updateControlVisibility(bench);
}

/** @param {Bench} bench */
function updateControlVisibility(bench) {
  const settings = getSettings(bench);
  for (const [index, control] of bench.controls.entries()) {
    form.children[index].toggleAttribute("hidden", !isControlVisible(control, settings));
  }
}

/**
 * @param {Bench} bench
 * @param {Settings} changes
 */
function changeSettings(bench, changes) {
  updateParameters(changes);
  updateControlVisibility(bench);
  // The pen applies only to points that are added later, so the run is still valid.
  if (!("pen" in changes)) player.restartRun();
}

/**
 * Return the index of the selected pen, or 0 if the bench has no pens.
 *
 * @param {Bench} bench
 * @param {Settings} settings
 */
function getPenIndex(bench, settings) {
  const control = bench.controls.find(({ name }) => name === "pen");
  const pens = control?.kind === "choice" ? Object.keys(control.options) : [];
  return Math.max(0, pens.indexOf(String(settings.pen)));
}

/**
 * Append `point` to a drawing, dropping the oldest beyond its limit, and select the drawing as the
 * data.
 *
 * @param {string} drawingName
 * @param {number[]} point
 */
function addDrawnPoint(drawingName, point) {
  const control = currentBench?.controls.find(({ name }) => name === drawingName);
  if (!currentBench || control?.kind !== "drawing") return;
  const settings = getSettings(currentBench);
  const points = /** @type {DrawnPoint[]} */ (settings[drawingName]);
  const newPoint = [...point, getPenIndex(currentBench, settings)];
  /** @type {Settings} */
  const changes = { [drawingName]: [...points, newPoint].slice(-control.max_points) };
  if ("data" in settings) changes.data = getElement('[name="data"]', form).value = "drawn";
  changeSettings(currentBench, changes);
}

/** @param {Frame} frame */
function renderFrame({ panels, notes, table, step_count, snippet }) {
  renderPanels(panels, addDrawnPoint);
  const [header, ...body] = table;
  getElement("#notes").replaceChildren(
    ...notes.map((note) => createElement("p", {}, localizeText(note))),
    header
      ? createTable(
          createTableRow(header, "th"),
          body.map((cells) => createTableRow(cells)),
        )
      : "",
  );
  getElement("#steps").value = localizeText({
    en: `Step ${step_count}`,
    pt: `Passo ${step_count}`,
  });
  getElement("#snippet").textContent = snippet;
}

form.addEventListener("submit", (event) => event.preventDefault());
