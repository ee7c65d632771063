import type { Observation } from './observation.ts';

const FAILED_EDITS =
  'Warning from heeler, your supervisor: three edits in a row have failed. Read the file as it is now before you edit it again.';

/** What the agent should have been warned of by now. A warning keeps its name, so that it is given once. */
export function warningsDue({ loopWarnings, editWarnings }: Observation): [name: string, text: string][] {
  const warnings: [string, string][] = [];
  if (loopWarnings.count > 0) warnings.push([`loop-${loopWarnings.count}`, loopWarnings.text]);
  if (editWarnings > 0) warnings.push([`edits-${editWarnings}`, FAILED_EDITS]);
  return warnings;
}
