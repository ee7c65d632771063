import { existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { PRIVATE_DIRECTORY, PRIVATE_FILE } from '../../platform/system/home.ts';
import { mayWrite } from './paths.ts';

/**
 * Where an agent program keeps its login and transcripts, beside its settings. The folder itself must be writable,
 * since a login is renewed by locking and renaming files in it.
 */
export interface AgentFolder {
  dir: string;
  /** Its settings, hooks and plugins. A folder's name ends in a slash. */
  settings: string[];
  /** More of them, for which an empty one would not mean the same as none. */
  settingsIfPresent: string[];
}

/** What the user may have put there: a hook's script, instructions, a profile. */
const WRITTEN_BY_HAND = /\.(sh|bash|py|[cm]?[jt]s|md|toml|env)$/;

const EMPTY: Record<string, string> = {
  '.json': '{}\n',
  '.xml': '<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"/>\n',
};

export function settingsIn({ dir, settings, settingsIfPresent }: AgentFolder): string[] {
  const others = existsSync(dir) ? readdirSync(dir).filter((name) => WRITTEN_BY_HAND.test(name)) : [];
  return [...settings, ...settingsIfPresent, ...others].map((name) => join(dir, name.replace(/\/$/, '')));
}

/** Only what exists can be made read-only, so each missing setting is made, empty. */
export function makeMissingSettings({ dir, settings }: Pick<AgentFolder, 'dir' | 'settings'>): void {
  // What heeler cannot write, the run cannot either.
  if (!mayWrite(dir)) return;
  mkdirSync(dir, PRIVATE_DIRECTORY);
  for (const name of settings) {
    const path = join(dir, name.replace(/\/$/, ''));
    if (lstatSync(path, { throwIfNoEntry: false })) continue;
    if (name.endsWith('/')) mkdirSync(path, PRIVATE_DIRECTORY);
    else writeFileSync(path, EMPTY[extname(name)] ?? '', { ...PRIVATE_FILE, flag: 'a' });
  }
}
