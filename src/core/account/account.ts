import type { OutageCause } from '../death.ts';

export interface Pause {
  cause: OutageCause | 'breaker';
  evidence: string;
  since: number;
  /** Null: until `heeler resume`. */
  until: number | null;
  /** `until` is the agent's own word, so the pause then lifts for all. Otherwise one probe goes first. */
  stated: boolean;
  strikes: number;
  announced: boolean;
}

/** What all the tasks on one agent share: its login, its limits and its health. */
export interface Account {
  name: string;
  /** `heeler pause NAME` or `heeler resume NAME`; null follows the fleet. */
  held: boolean | null;
  pause: Pause | null;
  /** The tasks whose attempts have died in a row without progress. */
  fruitless: string[];
}

export function newAccount(name: string): Account {
  return { name, held: null, pause: null, fruitless: [] };
}
