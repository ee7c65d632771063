import { existsSync } from 'node:fs';
import type { Config } from '../../platform/config/schema.ts';
import type { Environment, Home } from '../../platform/system/home.ts';
import { foldersOf, foldersOfHome, type Place, writablePaths } from './access.ts';
import { isWithin } from './paths.ts';
import { trySandbox } from './trial.ts';

/** One line for each `writable` path that does not do all that it seems to. */
export function writableFaults(home: Home, config: Config, place: Place): string[] {
  const guarded = [
    ...foldersOf(place, home).map((dir) => ({ dir, name: 'your checkout' })),
    ...foldersOfHome(home).map((dir) => ({ dir, name: "heeler's home" })),
  ];
  return writablePaths(home, place.repo, config).flatMap((path, index) => {
    const entry = `writable has ${JSON.stringify(config.writable[index])}`;
    const above = guarded.find(({ dir }) => isWithin(path, dir));
    const beneath = guarded.find(({ dir }) => isWithin(dir, path));
    if (config.writable[index]?.includes('$') && !existsSync(path))
      return `${entry}, but variables are not expanded; write ~ for your home`;
    if (above) return `${entry}, which is ignored: no run may write ${above.name}, ${above.dir}`;
    if (!existsSync(path)) return `${entry}, but ${path} does not exist, so no run can write it; create it first`;
    return beneath ? `${entry}, which would cover ${beneath.name}; ${beneath.dir} stays unwritable` : [];
  });
}

/** What `heeler doctor` says of confinement. */
export async function examineConfinement(
  home: Home,
  config: Config,
  place: Place,
  env: Environment,
): Promise<['ok' | 'warn', string]> {
  const without = 'set-ups and checks run with all your rights, and agents have only their own sandboxes';
  const faults = writableFaults(home, config, place);
  const { tools, fault } = config.confine ? await trySandbox(env) : { tools: null, fault: null };
  const state = tools
    ? `runs are confined by bubblewrap${tools.landlock ? ' and Landlock' : '; without Landlock and Perl, pnpm and uv copy what they would link'}`
    : `runs are not confined, because ${fault ?? 'confine = false'}: ${without}`;
  return [fault || faults.length > 0 ? 'warn' : 'ok', [state, ...faults].join('; ')];
}
