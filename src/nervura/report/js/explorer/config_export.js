// Export of the run's config.toml, with the current number of groups and their names.

import { payload } from "nervura/explorer/payload.js";
import { getGrouping, getGroupName, state } from "nervura/explorer/state.js";

/**
 * A JSON string is a TOML basic string, except that TOML forbids lone surrogates and U+007F.
 *
 * @param {string} text
 */
function formatTomlString(text) {
  return JSON.stringify(text.toWellFormed()).replaceAll("\x7f", "\\u007f");
}

export function exportConfig() {
  const { automaticNames } = getGrouping();
  const nameLines = automaticNames.map(
    (name, group) => `${formatTomlString(name)} = ${formatTomlString(getGroupName(group))}`,
  );
  const groupLines = [
    "[groups]",
    `count = ${state.groupCount}`,
    "",
    "[groups.names]",
    ...nameLines,
  ];
  return new Blob([`${payload.config}\n${groupLines.join("\n")}\n`], { type: "application/toml" });
}
