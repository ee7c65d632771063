import type { Observation } from './observation.ts';

const FAILED_EDITS =
  'Warning from heeler, your supervisor: three edits in a row have failed. Read the file as it is now before you edit it again.';

/**
 * The warnings that are due so far. Each has a stable name, so that it is delivered only once.
 * The name of one for a subagent ends in `-for-` and its id.
 */
export function warningsDue({ loopWarnings, editWarnings }: Observation): [name: string, text: string][] {
  const warnings: [string, string][] = [];
  const { count, text, by } = loopWarnings;
  if (count > 0) warnings.push([`loop-${count}${by ? `-for-${by.replace(/\W/g, '')}` : ''}`, text]);
  if (editWarnings > 0) warnings.push([`edits-${editWarnings}`, FAILED_EDITS]);
  return warnings;
}
