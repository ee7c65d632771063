import { resolve } from 'node:path';
import which from 'which';
import { type Environment, expandTilde } from './home.ts';

/** Finds a program on the environment's PATH or, if its name holds a slash, from the first of `bases` that has it. */
export function findProgram(name: string, env: Environment, bases: string[] = []): string | null {
  const candidates = name.includes('/') ? bases.map((base) => resolve(base, expandTilde(name))) : [name];
  for (const candidate of candidates) {
    const found = which.sync(candidate, { path: env.PATH ?? '/usr/bin:/bin', nothrow: true });
    if (found) return found;
  }
  return null;
}
