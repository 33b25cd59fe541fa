// Number and date formatting. The locale is fixed, because the report's text is in English.

/** A ratio of equal sums can differ from 1 by this much, if they were added in different orders. */
const ROUNDING_ERROR = 1e-12;
const integerFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const decimalFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const preciseFormat = new Intl.NumberFormat("en-US", {
  maximumSignificantDigits: 6,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
const dateFormat = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const dateTimeFormat = new Intl.DateTimeFormat("en-GB", {
  dateStyle: "medium",
  timeStyle: "short",
  timeZone: "UTC",
});

/**
 * Format `value` with at least three significant digits. Null and NaN become a dash.
 *
 * @param {number | null} value
 */
export function formatNumber(value) {
  if (value === null || Number.isNaN(value)) return "–";
  const magnitude = Math.abs(value);
  if (magnitude >= 1e15 || (magnitude < 1e-4 && magnitude > 0)) return value.toExponential(2);
  // Adding 0 converts negative zero, which would be formatted as "-0".
  return (magnitude >= 100 ? integerFormat : decimalFormat).format(value + 0);
}

/**
 * Format `value` as `formatNumber` does, but with at least six significant digits.
 *
 * @param {number | null} value
 */
export function formatPreciseNumber(value) {
  const isPlain = value !== null && Math.abs(value) >= 1e-4 && Math.abs(value) < 1e15;
  return isPlain ? preciseFormat.format(value) : formatNumber(value);
}

/**
 * Round to a whole percentage. Only 0 gives "0%", and only 1 gives "100%".
 *
 * @param {number} fraction
 */
export function formatPercentage(fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  if (fraction >= 0.995 && fraction < 1 - ROUNDING_ERROR) return ">99%";
  return Number.isNaN(fraction) ? "–" : `${Math.round(100 * fraction)}%`;
}

/**
 * Format `count` followed by `noun`, pluralized unless `count` is 1.
 *
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${integerFormat.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} timestamp Seconds since the Unix epoch. */
export function formatDate(timestamp) {
  return dateFormat.format(timestamp * 1000);
}

/** @param {number} timestamp Seconds since the Unix epoch. */
export function formatDateTime(timestamp) {
  return dateTimeFormat.format(timestamp * 1000);
}
