import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from './world.ts';

/** The directory of the marker files, as a team and its scripts see it. */
export function memoryOf(w: World, dir = join(w.home, 'memory')) {
  const has = (path: string) => existsSync(join(dir, path));
  const read = (path: string) => (has(path) ? readFileSync(join(dir, path), 'utf8') : '');
  return {
    dir,
    has,
    read,
    write: (files: Record<string, string>) => w.write(files, dir),
    list: (path = 'events') =>
      readdirSync(join(dir, path))
        .filter((name) => !/^archive$|^\./.test(name))
        .sort(),
    json: (path: string) => JSON.parse(read(path) || 'null'),
    records: (path: string) =>
      read(path)
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}
