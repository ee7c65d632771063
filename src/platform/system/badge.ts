import { existsSync, readFileSync } from 'node:fs';

/** A file that exists only inside a sandbox. Unlike a variable, it cannot be unset. */
export const BADGE = '/dev/heeler-run';

/** Which run a confined process belongs to. */
export interface Badge {
  /** The `HEELER_HOME` of the daemon that started it. */
  home: string;
  /** The id of its attempt. */
  worker: string;
}

export function ownBadge(): Badge | null {
  return existsSync(BADGE) ? JSON.parse(readFileSync(BADGE, 'utf8')) : null;
}
