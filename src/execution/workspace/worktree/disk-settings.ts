import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../../platform/git/git.ts';
import type { Home } from '../../../platform/system/home.ts';

export function ignoresCase(home: Home): boolean {
  return existsSync(join(home.root, 'WORKTREES'));
}

/** The user's own settings describe their checkout and its disk. A worktree is always whole, and lies on heeler's. */
export function diskSettings(home: Home): Settings {
  return {
    'core.bare': false,
    // The folder was made private, so a disk that shows it otherwise does not keep modes.
    'core.fileMode': (statSync(home.worktrees).mode & 0o077) === 0,
    'core.ignoreCase': ignoresCase(home),
    'core.symlinks': true,
    'core.sparseCheckout': false,
    'core.splitIndex': false,
    'core.ignoreStat': false,
    'core.fsmonitor': false,
    'index.sparse': false,
  };
}
