import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openWorkspace } from '../../src/execution/workspace/open.ts';
import { fileWatershed } from '../../src/platform/system/file-clock.ts';
import { Home } from '../../src/platform/system/home.ts';
import { World } from '../support/world.ts';

const FILES = { 'README.md': 'hello\n', 'golden.txt': 'v1\n' };

const MODES = {
  isolated: (w: World) => ({ gitDir: join(w.repo, '.git'), sharedDir: null, target: 'main' }),
  shared: (w: World) => ({ gitDir: join(w.repo, '.git'), sharedDir: w.repo, target: null }),
  plain: (w: World) => ({ gitDir: null, sharedDir: w.repo, target: null }),
};

/** Plays the core's part: it keeps the task up to date, and opens the workspace anew for each job. */
export function taskIn(mode: keyof typeof MODES, w = unusedWorld()) {
  if (mode === 'plain') rmSync(join(w.repo, '.git'), { recursive: true });
  const home = new Home(w.home);
  for (const dir of home.directories) mkdirSync(dir, { mode: 0o700 });
  const task = {
    id: 't',
    spec: { title: 'A title', checkout: w.repo, firstAttempt: 1, ...MODES[mode](w) },
    gate: { setup: null, copy: [], checks: [], protect: ['golden.txt'] },
    lease: null,
    ...{ phase: { kind: 'checking' }, origin: null, work: null, merged: null, summary: '', retriedAt: 0 },
    ...{ attempts: [], parents: [], kept: [] },
  };
  let jobs = 0;
  const open = () =>
    openWorkspace({
      home,
      task,
      id: `t~${++jobs}`,
      dir: join(home.jobs, `t~${jobs}`),
      callerEnv: w.env,
      abort: new AbortController().signal,
      once: (_, step) => step(),
      report: async () => {},
      secrets: () => new Map(),
      isBookkeeping: () => false,
      editedByOthers: async () => new Set(),
      hasNeighbours: async () => false,
    });
  return {
    w,
    open,
    task,
    /** As in a later attempt: the coarse clock of files has moved on. */
    async write(files: Record<string, string>) {
      await fileWatershed(home);
      w.write(files, open().dir);
    },
    async prepare() {
      const prepared = await open().prepare();
      task.origin = prepared.origin;
      return prepared;
    },
    async save() {
      const { result } = await open().save(true);
      Object.assign(task, { origin: result.origin, work: result.work });
      return result;
    },
  };
}

/** No daemon runs in it, so there is none to stop. */
export function unusedWorld(files: Record<string, string> = FILES): World {
  const w = new World({ files });
  onTestFinished(() => w.remove());
  return w;
}
