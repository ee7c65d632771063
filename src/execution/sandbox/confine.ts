import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { BADGE, type Badge } from '../../platform/system/badge.ts';
import { writeJson } from '../../platform/system/files.ts';
import type { Environment } from '../../platform/system/home.ts';
import { freePort } from '../../platform/system/port.ts';
import { badgeFile, type Launch } from '../runs/keeper.ts';
import { type Access, foldersOfHome } from './access.ts';
import { makeMissingSettings } from './agent-folder.ts';
import { bubblewrap, PRIVATE_FOLDER, type Tools } from './bubblewrap.ts';
import { cachesOf } from './caches.ts';
import { folderToLinkIn, pinPnpmStore } from './hard-links.ts';
import { withViewOfHome } from './home-view.ts';
import { isWithin, realPath } from './paths.ts';

/** Wraps a set-up, an agent, a check or a reviewer. `worker` is the attempt that it belongs to. */
export async function confine(launch: Launch, tools: Tools, access: Access, worker: string): Promise<Launch> {
  const { home, runDir, agent } = access.request;
  const privateFolders = access.rules.flatMap((rule) => (rule.access === 'private' ? rule.path : []));
  const made = makeFolders([...access.caches, ...privateFolders]);
  // In a task that works in the user's home folder, new files would pass for its work.
  const outside = made.filter((dir) => !isWithin(dir, access.workspace));
  const tooling = cachesOf(access.request.env).usualSettings.filter(({ dir }) => outside.includes(realPath(dir)));
  for (const folder of [...tooling, ...(agent?.folders ?? [])]) makeMissingSettings(folder);
  const badge = badgeFile(runDir);
  // A keeper that the last daemon started may be using it.
  if (!existsSync(badge)) writeJson(badge, { home: home.root, worker } satisfies Badge);

  const oneMount = tools.landlock ? folderToLinkIn(access) : null;
  // Landlock guards the folder of the worktrees then, since a mount of it would part the workspace from the caches.
  const unmounted = oneMount ? foldersOfHome(home).filter((dir) => isWithin(access.workspace, dir)) : [];
  const rules = access.rules.filter(({ path }) => existsSync(path) && !unmounted.includes(path));
  const wrapper = bubblewrap(tools, {
    ...withViewOfHome(home, rules),
    oneMount,
    cwd: launch.cwd,
    extraFiles: { [BADGE]: badge },
  });
  const env = { ...launch.env, ...(await privateServers()), ...pinPnpmStore(access, oneMount) };
  return { ...launch, argv: [...wrapper, ...launch.argv], env };
}

/** A tool cannot make its cache from inside. One that cannot be made here could not be used anyway. */
export function makeFolders(dirs: string[]): string[] {
  return dirs.filter((dir) => {
    try {
      mkdirSync(dir, { recursive: true });
      return true;
    } catch {
      return false;
    }
  });
}

/** A server that one run starts is inside that run's sandbox, so it must not serve another. */
async function privateServers(): Promise<Environment> {
  return {
    SCCACHE_SERVER_PORT: String(await freePort()),
    SCCACHE_SERVER_UDS: join(PRIVATE_FOLDER, 'sccache.sock'),
    // Chromium does not start unless it can write its profile.
    CHROME_CONFIG_HOME: PRIVATE_FOLDER,
  };
}
