// The lab's entry point: tab navigation and the language switch.

import { openBench } from "nervura/lab/bench_view.js";
import { showError } from "nervura/lab/client.js";
import {
  benches,
  getLanguage,
  getTabName,
  getTabUrl,
  localizeText,
  updateParameters,
} from "nervura/lab/page_state.js";
import { renderUploadView, UPLOAD_TAB } from "nervura/lab/upload_view.js";
import { createElement, getElement } from "nervura/ui/dom.js";

/** @type {Record<string, LocalizedText>} */
const LABELS_BY_SELECTOR = {
  "#step": { en: "Step", pt: "Passo" },
  "#reset": { en: "Reset", pt: "Reiniciar" },
  "#language": { en: "Português", pt: "English" },
  "#speed-label": { en: "Steps per frame", pt: "Passos por quadro" },
  "#snippet-label": { en: "The same in Python", pt: "O mesmo em Python" },
};

/**
 * @param {Tab} tab
 * @param {boolean} isCurrent
 */
function createTabLink({ name, title }, isCurrent) {
  const link = createElement("a", { href: getTabUrl(name) }, localizeText(title));
  if (isCurrent) link.ariaCurrent = "page";
  return link;
}

function renderPage() {
  const bench = benches.find(({ name }) => name === getTabName()) ?? null;
  const currentTab = bench ?? UPLOAD_TAB;
  document.documentElement.lang = localizeText({ en: "en", pt: "pt-BR" });
  for (const [selector, label] of Object.entries(LABELS_BY_SELECTOR)) {
    getElement(selector).textContent = localizeText(label);
  }
  getElement("#tabs").replaceChildren(
    ...[...benches, UPLOAD_TAB].map((tab) => createTabLink(tab, tab === currentTab)),
  );
  getElement("#description").textContent = localizeText(currentTab.description);
  showError("");
  renderUploadView(!bench);
  openBench(bench);
}

function toggleLanguage() {
  updateParameters({ lang: getLanguage() === "pt" ? "en" : "pt" });
  renderPage();
}

getElement("#language").addEventListener("click", toggleLanguage);
addEventListener("hashchange", renderPage);
renderPage();
