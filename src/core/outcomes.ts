/** What can become of an attempt. `ended` is for one whose outcome is not on record. */
export const OUTCOMES = [
  'running',
  'checking',
  'died',
  'stopped',
  'asked',
  'failed',
  'conflict',
  'passed',
  'unchecked',
  'accepted',
  'escalated',
  'cancelled',
  'reviewed',
  'ended',
] as const;
export type Outcome = (typeof OUTCOMES)[number];
