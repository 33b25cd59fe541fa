// Caching of values that derive from the state.

/**
 * Return a function that calls `compute` only when the JSON of `getDependencies()` has changed.
 *
 * @template T
 * @param {() => unknown} getDependencies
 * @param {() => T} compute
 * @returns {() => T}
 */
export function memoize(getDependencies, compute) {
  /** @type {{ snapshot: string, value: T } | undefined} */
  let cached;
  return () => {
    const snapshot = JSON.stringify(getDependencies());
    if (cached?.snapshot !== snapshot) cached = { snapshot, value: compute() };
    return cached.value;
  };
}
