import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { AgentKind } from '../../src/platform/config/agent-kinds.ts';
import { opencodeBash, scriptedAcp, withOpencode } from '../support/acp.ts';
import { withCodex } from '../support/codex.ts';
import { cokacdir, KEYS, TEAM, withWorker } from '../support/cokacdir.ts';
import { byAttempt, withModel, world } from '../support/fixtures.ts';
import { withGemini } from '../support/gemini.ts';
import { isLongRun } from '../support/long.ts';
import { bash, type Step } from '../support/mock-model.ts';
import type { Move } from '../support/mock-server.ts';
import { causes, isAlive, kill, type World } from '../support/world.ts';

/** What an attempt does: run a shell command and then say something, or fail with its program's login error. */
type Behaviour = { shell: string; says: string } | 'loggedOut';

/** Makes an agent of its kind behave so, attempt by attempt. Returns what the agent has been told so far. */
type Driver = (w: World, behaviours: Behaviour[]) => Promise<() => string>;

const DRIVERS: Record<AgentKind, Driver> = {
  async command(w, behaviours) {
    const script = (it: Behaviour) =>
      it === 'loggedOut' ? 'echo "Error: not logged in" >&2; exit 1' : `${it.shell}\necho '${it.says}'`;
    w.script('t', byAttempt(...behaviours.map(script)));
    return () =>
      w
        .lines('starts')
        .map((name) => w.read(`${name}.prompt`))
        .join('');
  },
  async claude(w, behaviours) {
    w.configure({ agent: 'claude', permissions: 'shell' });
    const model = await withModel(w, behaviours.flatMap(claudeSteps));
    return () => model.requests.join('');
  },
  async cokacdir(w, behaviours) {
    const team = { agent: 'bots', chat_id: -42 };
    w.configure({ agents: { bots: { kind: 'cokacdir' } }, teams: { 'dev1-team': team } });
    Object.assign(w.env, KEYS);
    cokacdir(w).settleMs = 300;
    const model = await withWorker(w, ...behaviours.map(claudeSteps));
    return () => model.requests.join('');
  },
  codex: movingDriver('codex', withCodex),
  gemini: movingDriver('gemini', withGemini),
  async acp(w, behaviours) {
    const steps = behaviours.flatMap((it) =>
      it === 'loggedOut'
        ? [{ answer: { error: { code: -32000, message: 'Who are you?' } } }]
        : [{ shell: it.shell }, ...(it.says ? [{ says: it.says }] : [])],
    );
    w.configure({ agent: 'mine', permissions: 'shell', agents: { mine: scriptedAcp(w, 'mine', steps) } });
    return () => w.read('mine.heard');
  },
};

const REAL_ACP_DRIVERS: Record<string, Driver> = {
  async opencode(w, behaviours) {
    w.configure({ agent: 'opencode', permissions: 'shell' });
    const model = await withOpencode(
      w,
      behaviours.flatMap((it) => stepsOf(it, opencodeBash)),
    );
    return () => model.requests.join('');
  },
  'gemini-acp': movingDriver('gemini-acp', withGemini),
};

const claudeSteps = (it: Behaviour) => stepsOf(it, bash);

/** A killed attempt never asks for its last step. */
function stepsOf(it: Behaviour, shell: (command: string) => Step): Step[] {
  if (it === 'loggedOut') return [{ status: 401, type: 'authentication_error', message: 'invalid x-api-key' }];
  return [shell(it.shell), ...(it.says ? [{ text: it.says }] : [])];
}

function movingDriver(agent: string, install: (w: World, moves: Move[]) => Promise<{ requests: string[] }>): Driver {
  return async (w, behaviours) => {
    w.configure({ agent, permissions: 'shell' });
    const moves = behaviours.flatMap((it): Move[] =>
      it === 'loggedOut'
        ? [{ status: 401, error: { code: 401, message: 'who are you?' } }]
        : [{ shell: it.shell }, ...(it.says ? [{ says: it.says }] : [])],
    );
    const model = await install(w, moves);
    return () => model.requests.join('');
  };
}

const { gemini, ...QUICK_DRIVERS } = DRIVERS;

describe.each(Object.entries({ ...QUICK_DRIVERS, ...(isLongRun && { gemini, ...REAL_ACP_DRIVERS }) }))(
  'the agent %s',
  (kind, drive) => {
    // cokacdir runs a task on its team's bot, in place, and passes on no variables.
    const isScheduled = kind === 'cokacdir';
    const team = isScheduled ? TEAM : [];
    const HANG = {
      shell: 'echo half >half.txt; echo $CLAUDE_PID >"$OUT/agent"; sleep 600 & echo $! >"$OUT/child"; wait',
      says: '',
    };

    test('gets its prompt as text, works in its workspace with its variables, and its answer is kept', async () => {
      const w = world();
      const told = await drive(w, [
        {
          shell: 'echo "$HEELER_TASK_ID $HEELER_ATTEMPT_ID $HEELER_ATTEMPT $HEELER_PORT" >vars.txt',
          says: 'All done.',
        },
      ]);
      await w.heeler('run', ...team, '--id', 't', '--', '--help $(touch hacked) 안녕');
      expect(await w.show('t')).toMatchObject({ state: 'done', summary: 'All done.', changed_files: ['vars.txt'] });
      if (!isScheduled) expect(w.git('show', 'heeler/t:vars.txt')).toMatch(/^t t\.1 1 \d{4,5}$/);
      expect(told()).toContain('--help $(touch hacked) 안녕');
      expect(existsSync(join(w.repo, 'vars.txt'))).toBe(isScheduled);
    });

    test('is told what failed', async () => {
      const w = world();
      const told = await drive(w, [
        { shell: 'echo no >a.txt', says: 'Done.' },
        { shell: 'echo yes >a.txt', says: 'Done.' },
      ]);
      expect(
        await w.run('t', undefined, ...team, '--check', 'grep yes a.txt || { echo "wanted $((6 * 7))"; exit 1; }'),
      ).toMatchObject({ overall: 'PASS', retry_count: 1 });
      expect(told()).toContain('wanted 42');
    });

    test('is replaced when killed, with its work kept and its children gone', async () => {
      const w = world();
      const told = await drive(w, [HANG, { shell: 'cp half.txt whole.txt', says: 'Done.' }]);
      await w.add('t', undefined, ...team);
      await expect.poll(() => w.read('child')).toMatch(/\d\n/);
      kill(isScheduled ? Number(w.read('agent')) : (await w.show('t')).live.pid);
      const task = await w.ended('t');
      expect([causes(task)[0], task.state]).toEqual(['process_gone', 'done']);
      expect(task.changed_files).toEqual(['half.txt', 'whole.txt']);
      expect(told()).toContain('The last attempt ended early');
      expect(await isAlive(w.read('child'))).toBe(false);
    });

    test('outlives a killed daemon', async () => {
      const w = world();
      await drive(w, [
        { shell: 'echo 1 >"$OUT/ready"; while [ ! -e "$OUT/go" ]; do sleep 0.1; done; echo x >x.txt', says: 'Done.' },
      ]);
      await w.add('t', undefined, ...team);
      await expect.poll(() => w.read('ready')).toBe('1\n');
      await w.killDaemon();
      await w.heeler('status');
      w.open('go');
      const task = await w.ended('t');
      expect(task).toMatchObject({ state: 'done', summary: 'Done.' });
      expect(causes(task)).toEqual([null]);
    });

    test('stops when cancelled, with its work kept', async () => {
      const w = world();
      await drive(w, [HANG]);
      await w.add('t', undefined, ...team);
      await expect.poll(() => w.read('child')).toMatch(/\d\n/);
      expect(await w.json('cancel', 't')).toMatchObject({
        state: 'cancelled',
        worktree: null,
        changed_files: ['half.txt'],
      });
      expect(await isAlive(w.read('child'))).toBe(false);
    });

    test('is paused when it is logged out', async () => {
      const w = world();
      await drive(w, ['loggedOut']);
      await w.add('t', undefined, ...team);
      await expect.poll(() => w.show('t')).toMatchObject({ state: 'waiting', reason: 'auth' });
    });
  },
);
