import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { removeIfEmpty, statOf } from '../platform/system/files.ts';
import { DEFAULT_STATE, type Home, PRIVATE_DIRECTORY } from '../platform/system/home.ts';

const DEFAULT_HOME = `/${DEFAULT_STATE}/heeler`;

/**
 * Some programs refuse any file below a hidden folder, as Express's `sendFile` does, so checks that pass in a clone would
 * fail under `~/.local`. The default home therefore links to `~/heeler-worktrees`, as soon as it holds no worktree.
 */
export function moveWorktreesIntoView({ root }: Home): void {
  if (!root.endsWith(DEFAULT_HOME)) return;
  const user = root.slice(0, -DEFAULT_HOME.length) || '/';
  const link = join(root, 'worktrees');
  try {
    // Worktrees go to the pool and the trash by a rename, which works only within one disk.
    if (statSync(user).dev !== statSync(root).dev) return;
    removeIfEmpty(link);
    if (statOf(link)) return;
    const visible = freeFolderIn(user);
    mkdirSync(visible, PRIVATE_DIRECTORY);
    symlinkSync(visible, link);
  } catch {
    // The user's folder cannot be written, so they stay in heeler's own.
  }
}

/** A home that was deleted may have left work in the first. */
function freeFolderIn(user: string): string {
  for (let number = 1; ; number++) {
    const folder = join(user, number === 1 ? 'heeler-worktrees' : `heeler-worktrees-${number}`);
    if (!existsSync(folder) || readdirSync(folder).length === 0) return folder;
  }
}
