import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execute } from '../../src/platform/system/execute.ts';
import { cokacdir } from '../support/cokacdir.ts';
import { memoryOf } from '../support/memory.ts';
import { CLI, type World } from '../support/world.ts';

const page = readFileSync(join(import.meta.dirname, '../../docs/from-scripts.md'), 'utf8');

/** The code blocks of one numbered step of docs/from-scripts.md. */
export function blocksOf(step: number): string[] {
  const section = page.split(/^## /m).find((text) => text.startsWith(`${step}. `)) ?? '';
  return [...section.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);
}

export const [KEYS_FILE] = blocksOf(1);
export const [SETTINGS] = blocksOf(2);
export const KEYS = KEYS_FILE.match(/\d{16}/g) as string[];

/** The machine that the guide describes, before its first step. Each team's check wants a work.txt. */
export function usersMachine(w: World) {
  const workspace = join(w.env.HOME, 'workspace');
  for (let n = 1; n <= 8; n++) w.write({ [`dev${n}/check.sh`]: '#!/bin/sh\ntest -e work.txt\n' }, workspace);
  w.write({ 'workspace/anu/on-notice.md': 'Read the report.', 'bin/page-me': '#!/bin/sh\n' }, w.env.HOME);
  const programs = {
    heeler: `#!/bin/sh\nexec node '${CLI}' "$@"\n`,
    crontab: '#!/bin/sh\ncat ~/crontab\n',
    systemctl: `#!/bin/sh\ncase $* in *start*) cd "$HEELER_HOME" && node '${join(CLI, '../daemon.js')}' >/dev/null 2>&1 & esac\n`,
  };
  w.write(programs, join(w.root, 'bin'));
  const server = cokacdir(w, { keys: KEYS });
  server.dirs = Object.fromEntries(KEYS.map((key, n) => [key, join(workspace, n < 8 ? `dev${n + 1}` : 'anu')]));
  /** Types the commands of a step, and returns what they print. */
  const follow = async (step: number): Promise<string> => {
    const { exit, stdout, stderr } = await execute('sh', ['-ec', blocksOf(step).join('')], {
      cwd: workspace,
      env: w.env,
    });
    if (exit !== 0) throw new Error(`step ${step} failed: ${stdout}${stderr}`);
    return stdout.toString();
  };
  return { workspace, server, follow, memory: memoryOf(w, join(workspace, 'memory')) };
}
