import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Home, PRIVATE_FILE } from './home.ts';

/**
 * A time that parts all files changed so far from all that are changed later. Files are stamped by a coarser clock
 * than `Date.now`, so it is read from a file, and this returns once that clock has moved on.
 */
export async function fileWatershed(home: Home): Promise<number> {
  const file = join(home.cache, 'clock');
  const read = (): number => {
    writeFileSync(file, '.', PRIVATE_FILE);
    return statSync(file).ctimeMs;
  };
  const watershed = read();
  while (read() === watershed) await sleep(1);
  return watershed;
}
