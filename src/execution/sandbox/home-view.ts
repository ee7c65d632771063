import { readdirSync, readlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Home } from '../../platform/system/home.ts';
import type { Sandbox } from './bubblewrap.ts';
import { realPath } from './paths.ts';
import { ordered, type Rule } from './rules.ts';

/**
 * A mount that hides a file goes when the file is replaced, as an editor does on saving. So a run does not get heeler's
 * home itself, but a new folder with those of its entries that the run may read.
 */
export function withViewOfHome(home: Home, rules: Rule[]): Pick<Sandbox, 'rules' | 'links'> {
  const root = realPath(home.root);
  if (!rules.some(({ path, access }) => path === root && access === 'read')) return { rules, links: {} };
  // Their side files and an editor's copies have longer names.
  const ownNames = home.files.map((file) => basename(file));
  const entries = readdirSync(root, { withFileTypes: true }).filter(({ name }) =>
    ownNames.every((own) => !name.includes(own)),
  );
  const links: Sandbox['links'] = { [join(root, basename(home.socket))]: realPath(home.socketForRuns) };
  const shown: Rule[] = [];
  for (const entry of entries) {
    const path = join(root, entry.name);
    if (entry.isSymbolicLink()) links[path] = readlinkSync(path);
    else shown.push({ path, access: 'read' });
  }
  return { rules: ordered([...shown, ...rules, { path: root, access: 'hidden' }]), links };
}
