import { chmodSync, statSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { type Home, PRIVATE_FILE } from '../platform/system/home.ts';

export interface HomeLock {
  /** False once the lock's file has been removed or replaced, as when the whole home is deleted. */
  isIntact(): boolean;
  release(): void;
}

/**
 * Makes this the home's one daemon, or returns null. Node has no `flock`, but SQLite takes a lock of the same kind,
 * which the kernel releases however the process ends.
 */
export function lockHome(home: Home): HomeLock | null {
  const holder = new DatabaseSync(home.lock);
  try {
    holder.exec('pragma journal_mode = memory; begin immediate');
  } catch (error) {
    if (/locked|busy/i.test(String(error))) return null;
    throw error;
  }
  chmodSync(home.lock, PRIVATE_FILE.mode);
  const { ino } = statSync(home.lock);
  // Naming `holder` here also keeps it, and with it the lock, from being collected.
  return {
    isIntact: () => holder.isOpen && statSync(home.lock, { throwIfNoEntry: false })?.ino === ino,
    release: () => holder.close(),
  };
}
