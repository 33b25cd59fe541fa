// The export buttons.

import { exportConfig } from "nervura/explorer/config_export.js";
import { exportRowsAsCsv } from "nervura/explorer/csv_export.js";
import { exportMapAsPng, exportMapAsSvg } from "nervura/explorer/image_export.js";
import { exportPage } from "nervura/explorer/page_export.js";
import { payload } from "nervura/explorer/payload.js";
import { getSubset } from "nervura/explorer/subset.js";
import { getTableRows } from "nervura/explorer/table_view.js";
import { downloadBlob, findElements } from "nervura/ui/dom.js";

const stem = payload.sourceName.replace(/\.\w+$/, "");

/** @type {[selector: string, fileName: string, createBlob: () => Blob | Promise<Blob>][]} */
const EXPORTS = [
  ["#export-csv", `${stem}-rows.csv`, () => exportRowsAsCsv(getSubset())],
  ["#export-table", `${stem}-selection.csv`, () => exportRowsAsCsv(getTableRows())],
  ["#export-svg", `${stem}-map.svg`, exportMapAsSvg],
  ["#export-png", `${stem}-map.png`, exportMapAsPng],
  ["#export-page", `${stem}-report.html`, exportPage],
  ["#export-config", "config.toml", exportConfig],
];

/** The template omits the buttons for which the page has no data. */
export function initializeExportsView() {
  for (const [selector, fileName, createBlob] of EXPORTS) {
    for (const button of findElements(selector))
      button.addEventListener("click", async () => downloadBlob(await createBlob(), fileName));
  }
}
