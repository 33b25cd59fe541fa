// Playback of the open bench: play, step and reset. At most one request is in flight.

import { advanceRun, startRun } from "nervura/lab/client.js";
import { getSettings, localizeText } from "nervura/lab/page_state.js";
import { getElement } from "nervura/ui/dom.js";

const PLAY_LABEL = { en: "Play", pt: "Executar" };
const PAUSE_LABEL = { en: "Pause", pt: "Pausar" };

export class Player {
  /** @type {Bench | null} */
  #bench = null;
  #runId = "";
  #isPlaying = false;
  #isDone = false;
  #isBusy = false;
  #needsRestart = false;
  #queuedStepCount = 0;
  #speedSelect = getElement("#speed");
  #onFrame;

  /** @param {(frame: Frame) => void} onFrame */
  constructor(onFrame) {
    this.#onFrame = onFrame;
    getElement("#play").addEventListener("click", () => this.#togglePlayback());
    getElement("#step").addEventListener("click", () => this.#queueStep());
    getElement("#reset").addEventListener("click", () => this.restartRun());
  }

  /**
   * Stop playback and start a run of `bench`, unless it is null.
   *
   * @param {Bench | null} bench
   */
  loadBench(bench) {
    this.#bench = bench;
    this.#isPlaying = false;
    this.#queuedStepCount = 0;
    if (!bench) return;
    this.#speedSelect.replaceChildren(...bench.speeds.map((speed) => new Option(String(speed))));
    this.#speedSelect.value = String(bench.default_speed);
    getElement("#playback").hidden = !bench.speeds.length;
    this.restartRun();
  }

  /** Start a new run with the current settings. Calls made during a request are coalesced. */
  restartRun() {
    this.#needsRestart = true;
    this.#processRequests();
  }

  #togglePlayback() {
    this.#isPlaying = !this.#isPlaying;
    this.#renderButtons();
    this.#processRequests();
  }

  #queueStep() {
    this.#isPlaying = false;
    this.#queuedStepCount++;
    this.#processRequests();
  }

  get #hasPendingRequest() {
    return this.#needsRestart || (!this.#isDone && (this.#isPlaying || this.#queuedStepCount > 0));
  }

  /** @param {Bench} bench */
  #requestFrame(bench) {
    if (this.#needsRestart) {
      this.#needsRestart = false;
      return startRun(bench, getSettings(bench), this.#runId);
    }
    if (this.#queuedStepCount > 0) {
      this.#queuedStepCount--;
      return advanceRun(this.#runId, 1);
    }
    return advanceRun(this.#runId, Number(this.#speedSelect.value));
  }

  /** Request frames, at most one per animation frame, until no request is pending. */
  async #processRequests() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#bench && this.#hasPendingRequest) {
      const requestedBench = this.#bench;
      const [frame] = await Promise.all([
        this.#requestFrame(requestedBench),
        new Promise(requestAnimationFrame),
      ]);
      this.#runId = frame?.run_id ?? this.#runId;
      this.#isDone = frame?.is_done ?? true;
      if (frame && requestedBench === this.#bench) this.#onFrame(frame);
      this.#renderButtons();
    }
    this.#isBusy = false;
    this.#queuedStepCount = 0;
    this.#isPlaying &&= !this.#isDone;
    this.#renderButtons();
  }

  #renderButtons() {
    getElement("#play").textContent = localizeText(this.#isPlaying ? PAUSE_LABEL : PLAY_LABEL);
    getElement("#play").disabled = getElement("#step").disabled = this.#isDone;
    getElement("#bench").ariaBusy = String(this.#isBusy);
  }
}
