// The tab that uploads a table and displays its explorer.

import { showError, uploadTable } from "nervura/lab/client.js";
import { localizeText } from "nervura/lab/page_state.js";
import { getElement } from "nervura/ui/dom.js";

/** @type {Tab} */
export const UPLOAD_TAB = {
  name: "data",
  title: { en: "Your data", pt: "Seus dados" },
  description: {
    en: "Find the groups, look-alikes and unusual rows of a table. The file stays on this computer. In Python: nervura.map_table(path).",
    pt: "Encontre os grupos, os semelhantes e as linhas incomuns de uma tabela. O arquivo não sai deste computador. Em Python: nervura.map_table(path).",
  },
};
const IDLE_LABEL = {
  en: "Drop a table here, or click to choose one",
  pt: "Solte uma tabela aqui, ou clique para escolher",
};
const BUSY_LABEL = { en: "Mapping…", pt: "Mapeando…" };

const container = getElement("#upload");
const fileInput = getElement("#file");
const label = getElement("#drop-label");
let reportRunId = "";

/** @param {boolean} isVisible */
export function renderUploadView(isVisible) {
  container.hidden = !isVisible;
  label.textContent = localizeText(IDLE_LABEL);
}

async function mapSelectedFile() {
  const file = fileInput.files?.[0];
  if (!file) return;
  const maxBytes = Number(container.dataset.maxBytes);
  if (file.size > maxBytes) {
    const limit = `${maxBytes / 1e6} MB`;
    showError(
      localizeText({
        en: `"${file.name}" exceeds the upload limit of ${limit}. Use \`nervura map\`.`,
        pt: `"${file.name}" excede o limite de envio de ${limit}. Use \`nervura map\`.`,
      }),
    );
    return;
  }
  label.textContent = localizeText(BUSY_LABEL);
  const result = await uploadTable(file, reportRunId);
  label.textContent = localizeText(IDLE_LABEL);
  fileInput.value = "";
  if (!result) return;
  reportRunId = result.run_id;
  Object.assign(getElement("#explorer"), { src: `report/${reportRunId}`, hidden: false });
}

fileInput.addEventListener("change", mapSelectedFile);
