import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Home, PRIVATE_FILE } from './home.ts';

/**
 * Returns a time that separates earlier file changes from later ones. File times come from a coarser clock than
 * `Date.now`, so it is read from a file, and this returns only once that clock has advanced.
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
