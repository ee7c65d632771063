import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from '../support/world.ts';

/** The files of a world that hold the token, as it is or as git sends it. */
export function tracesOf(w: World, token: string): string[] {
  const forms = [token, btoa(`x-access-token:${token}`)];
  const read = (file: string): Buffer => {
    try {
      return readFileSync(file);
    } catch {
      // The daemon has just removed it.
      return Buffer.alloc(0);
    }
  };
  return [w.home, w.out, w.repo, w.env.HOME]
    .flatMap((dir) => readdirSync(dir, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.path, entry.name))
    .filter((file) => forms.some((form) => read(file).includes(form)));
}
