import { existsSync } from 'node:fs';
import { BadInput } from '../../core/errors.ts';

/** A shell may stand in a directory that is gone, such as the worktree of a task that has ended. */
export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch {
    return process.env.PWD ?? '/nonexistent';
  }
}

/** For a command that is about that directory. */
export function existingWorkingDirectory(): string {
  const dir = workingDirectory();
  if (!existsSync(dir)) throw new BadInput(`the current directory, ${dir}, no longer exists`);
  return dir;
}
