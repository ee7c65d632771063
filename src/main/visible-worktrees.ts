import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { isWithin, realPath } from '../execution/sandbox/paths.ts';
import { digest, removeIfEmpty, statOf } from '../platform/system/files.ts';
import { DEFAULT_STATE, type Home, PRIVATE_DIRECTORY } from '../platform/system/home.ts';

/**
 * Some programs refuse any file below a hidden folder, as Express's `sendFile` does, so checks that pass in a clone would
 * fail under `~/.local`. Such a home therefore links to `~/heeler-worktrees`, as soon as it holds no worktree.
 */
export function moveWorktreesIntoView({ root }: Home): void {
  const user = realPath(homedir());
  const place = relative(user, root);
  if (!isWithin(root, user) || !/(^|\/)\./.test(place)) return;
  // Two homes must never share a folder.
  const name =
    place === `${DEFAULT_STATE}/heeler` ? 'heeler-worktrees' : `heeler-worktrees-${digest(place).slice(0, 6)}`;
  const link = join(root, 'worktrees');
  try {
    // Worktrees go to the pool and the trash by a rename, which works only within one disk.
    if (statSync(user).dev !== statSync(root).dev) return;
    removeIfEmpty(link);
    if (statOf(link)) return;
    const visible = freeFolder(join(user, name));
    mkdirSync(visible, PRIVATE_DIRECTORY);
    symlinkSync(visible, link);
  } catch {
    // The user's folder cannot be written, so they stay in heeler's own.
  }
}

/** A home that was deleted may have left work in the first. */
function freeFolder(first: string): string {
  for (let number = 1; ; number++) {
    const folder = number === 1 ? first : `${first}-${number}`;
    if (!existsSync(folder) || readdirSync(folder).length === 0) return folder;
  }
}
