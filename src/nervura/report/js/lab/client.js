// Requests to the lab's server, and the banner that displays their errors.

import { localizeText } from "nervura/lab/page_state.js";
import { getElement } from "nervura/ui/dom.js";

const CONNECTION_ERROR = {
  en: "The lab's server did not respond. Restart `nervura lab`, and open the URL that it prints.",
  pt: "O servidor não respondeu. Reinicie `nervura lab` e abra o endereço que ele mostrar.",
};

/**
 * Display `message` in the error banner. An empty string hides the banner.
 *
 * @param {string} message
 */
export function showError(message) {
  getElement("#error").textContent = message;
}

/**
 * Return the parsed response, or display the error and return null.
 *
 * @param {string} path
 * @param {BodyInit} body
 */
async function postRequest(path, body) {
  const result = await fetch(path, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: localizeText(CONNECTION_ERROR) }));
  showError(result.error ?? "");
  return result.error ? null : result;
}

/**
 * Start a run, and release the one identified by `previousRunId`.
 *
 * @param {Bench} bench
 * @param {Settings} settings
 * @param {string} previousRunId
 * @returns {Promise<Frame | null>}
 */
export function startRun(bench, settings, previousRunId) {
  return postRequest(
    "start",
    JSON.stringify({ bench: bench.name, settings, run_id: previousRunId }),
  );
}

/**
 * @param {string} runId
 * @param {number} stepCount
 * @returns {Promise<Frame | null>}
 */
export function advanceRun(runId, stepCount) {
  return postRequest("step", JSON.stringify({ run_id: runId, step_count: stepCount }));
}

/**
 * Map a table, and release the report identified by `previousRunId`.
 *
 * @param {File} file
 * @param {string} previousRunId
 * @returns {Promise<{ run_id: string } | null>}
 */
export function uploadTable(file, previousRunId) {
  return postRequest(
    `table?${new URLSearchParams({ name: file.name, run_id: previousRunId })}`,
    file,
  );
}
