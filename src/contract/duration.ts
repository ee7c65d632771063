import parseDuration from 'parse-duration';

export const DURATION_HELP = 'must be a duration with a unit, such as "90s", "10m" or "4h"';
const DURATION_FORM = /^\s*(\d+(\.\d+)?\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)\s*)+$/i;

/** The library alone would read a bare number as milliseconds, and skip words that it does not know. */
export function durationMs(text: string): number | null {
  return DURATION_FORM.test(text) ? parseDuration(text) : null;
}
