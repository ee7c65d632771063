import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { world } from './fixtures.ts';
import type { World } from './world.ts';

/** A world whose user, and so whose agents, can commit. */
export function gitWorld(...args: Parameters<typeof world>): World {
  const w = world(...args);
  writeFileSync(join(w.env.HOME, '.gitconfig'), '[user]\nname = test\nemail = test@localhost\n');
  return w;
}

/** Runs a script as the world's user, and stops at its first failure. */
export function sh(w: World, script: string, cwd = w.repo): string {
  return execFileSync('/bin/sh', ['-ec', script], { cwd, env: w.env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** For a script or a check: says that it has got this far, and waits for `w.open('go')`. */
export const HOLD = 'touch "$OUT/held"; until [ -e "$OUT/go" ]; do sleep 0.05; done';

export async function held(w: World): Promise<void> {
  await expect.poll(() => sh(w, 'ls "$OUT"')).toContain('held');
}

export async function notice(w: World): Promise<string> {
  return (await w.json('inbox')).at(-1).text;
}

/** The place that a task names for what it describes so. */
export function keptAt(task, what: RegExp): string {
  const found = task.leftovers.find((leftover) => leftover.kept_at && what.test(leftover.what));
  expect(found, JSON.stringify(task.leftovers)).toBeDefined();
  return found.kept_at;
}
