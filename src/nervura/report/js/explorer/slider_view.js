// The time slider of a panel. Its last position selects all periods.

import { getEntityHistory } from "nervura/explorer/panel.js";
import { state, subscribeToState, updateState } from "nervura/explorer/state.js";
import { getElement } from "nervura/ui/dom.js";

/** @param {Panel} panel */
export function initializeSliderView({ rowPeriods, periodLabels }) {
  const slider = getElement("#period");
  slider.max = String(periodLabels.length);
  slider.addEventListener("input", () => {
    const period = slider.valueAsNumber < periodLabels.length ? slider.valueAsNumber : null;
    // The selection follows its entity, and stays on its row in a period that the entity lacks.
    const history = state.row === null ? [] : getEntityHistory(state.row);
    updateState({ period, row: history.find((row) => rowPeriods[row] === period) ?? state.row });
  });
  subscribeToState(
    () => state.period,
    () => {
      const label = state.period === null ? "All periods" : periodLabels[state.period];
      slider.value = String(state.period ?? periodLabels.length);
      slider.ariaValueText = label;
      getElement("#period-label").textContent = label;
    },
  );
}
