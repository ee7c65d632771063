import type { Adapter } from '../adapter.ts';
import { claude } from '../claude/adapter.ts';

/** Claude Code as cokacdir's bot server starts it. */
export const cokacdir: Adapter = {
  ...claude,
  program: 'cokacdir',
  leastVersion: undefined,
  driver: 'cokacdir',
  isBoundToTeam: true,
  // Only cokacdir's server sees the final result, so the exact cost is not known.
  meters: null,
  // A transcript shows a reply only once it is whole.
  stallAfter: 30 * 60_000,
  backgroundWait: undefined,
  payer: () => null,
  loginAdvice: undefined,
  advice: async () => null,
};
