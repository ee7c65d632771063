import { writeSync } from 'node:fs';
import { maskShapes } from './secrets.ts';

/** Standard error is the daemon's log: a file under HEELER_HOME, a terminal, or the service manager's journal. */
export function log(message: string): void {
  try {
    writeSync(2, `${new Date().toISOString()} ${maskShapes(message)}\n`);
  } catch {
    // The disk is full, which is probably what the message was about.
  }
}
