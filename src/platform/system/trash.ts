import { randomUUID } from 'node:crypto';
import { type PathLike, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { executeSystemTool } from './execute.ts';
import { statOf } from './files.ts';
import type { Home } from './home.ts';
import { exclusively } from './locks.ts';

/** Paths discarded within this time are deleted by one `rm` process. */
const GATHER_MS = 200;
const MOST_ARGUMENTS = 200;

const discarded: string[] = [];

/** Frees a path at once, however large it is, and deletes its contents in the background. */
export function discard(home: Home, path: PathLike): void {
  if (!statOf(path)) return;
  const place = join(home.trash, randomUUID());
  renameSync(path, place);
  if (discarded.push(place) === 1) void exclusively(home.trash, deleteDiscarded);
}

/** Node's own `rm` costs the daemon seconds and tens of megabytes for a large worktree. */
async function deleteDiscarded(): Promise<void> {
  await sleep(GATHER_MS);
  for (const paths = discarded.splice(0); paths.length > 0; ) {
    // Whatever is left, the next `gc` tries again.
    await executeSystemTool('rm', ['-rf', '--', ...paths.splice(0, MOST_ARGUMENTS)]).catch(() => {});
  }
}
