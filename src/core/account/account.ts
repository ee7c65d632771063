import type { OutageCause } from '../death.ts';

export interface Pause {
  cause: OutageCause | 'breaker';
  evidence: string;
  since: number;
  /** Null: until `heeler resume`. */
  until: number | null;
  /** The agent reported `until`, so all tasks resume then. Otherwise a single probe attempt runs first. */
  stated: boolean;
  strikes: number;
  announced: boolean;
  /** The tasks that have met it, with the latest last. */
  metBy?: string[];
  /** It may be those tasks' own error, so it holds back no other task. */
  isDoubtful?: boolean;
}

/** What all the tasks on one agent share: its login, its limits and its health. */
export interface Account {
  name: string;
  /** Set by `heeler pause NAME` and `heeler resume NAME`. Null means the fleet-wide setting applies. */
  held: boolean | null;
  pause: Pause | null;
  /** The tasks whose attempts have died in a row without progress. */
  fruitless: string[];
  /** The tasks that met a doubtful fault while another task worked well. */
  suspects?: string[];
  /** A run was paid for by use, which its task had not foreseen. Until this time the same is assumed of the next. */
  paysUntil?: number;
}

export function newAccount(name: string): Account {
  return { name, held: null, pause: null, fruitless: [] };
}
