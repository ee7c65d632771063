import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/platform/system/programs.ts';
import { WORK, world } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { CLI, type World } from '../support/world.ts';

/** Runs a command in a terminal of its own. */
function inTerminal(w: World, command: string) {
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: w.repo, env: { ...w.env, TERM: 'xterm' } });
  const terminal = { screen: '', type: (keys: string) => child.stdin.write(keys), child };
  child.stdout.setEncoding('utf8').on('data', (text) => {
    terminal.screen += text;
  });
  onTestFinished(() => void child.kill());
  return terminal;
}

function withHeelerOnPath(): World {
  const w = world();
  symlinkSync(CLI, join(w.root, 'bin/heeler'));
  return w;
}

test('ls --watch in a pipe prints each change once, across a crash of the daemon', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`);
  const { child, soFar } = w.start(['ls', '--watch']);
  await expect.poll(() => soFar.stdout).toContain('t running');
  await w.killDaemon();
  w.open('go');
  await expect.poll(() => soFar.stdout).toContain('t done (UNCHECKED)');
  child.kill();
  expect(soFar.stdout.match(/t running/g)).toHaveLength(1);
  expect((await w.heeler('ls', '--watch', '--json')).status).toBe(2);
  expect((await w.heeler('ls', '--watch', '--state', 'over')).status).toBe(2);
});

test.runIf(process.platform === 'linux')('ls --watch redraws a terminal, and gives it back', async () => {
  const w = withHeelerOnPath();
  const terminal = inTerminal(w, 'heeler ls --watch');
  await expect.poll(() => terminal.screen).toContain('No tasks yet');
  await w.heeler('run', 'Retitle \u001b]0;owned\u0007 it', '--id', 't');
  await expect.poll(() => terminal.screen).toMatch(/t +done +UNCHECKED/);
  await w.heeler('down');
  await expect.poll(() => terminal.screen).toContain('The daemon was stopped');
  terminal.type('\u0003');
  await expect.poll(() => terminal.screen.endsWith('\u001b[?1049l')).toBe(true);
  expect([terminal.screen.includes('\u001b]0;'), existsSync(join(w.home, 'daemon.sock'))]).toEqual([false, false]);
});

test.runIf(process.platform === 'linux')('ls --watch keeps the titles in sight in a narrow terminal', async () => {
  const w = withHeelerOnPath();
  await w.heeler('run', 'Round totals to the nearest cent', '--id', 't');
  expect((await w.heeler('ls')).stdout).toMatch(
    /^t +done +UNCHECKED, not merged +scripted +1 +unknown +\d+s ago +repo +Round/m,
  );
  const terminal = inTerminal(w, 'stty cols 70 rows 20; heeler ls --watch');
  await expect.poll(() => terminal.screen).toMatch(/not merged +Round totals to the nearest cent/);
  terminal.type('\u0003');
});

const SHELLS = {
  bash: ['bash --norc', 'eval "$(heeler completions bash)"'],
  zsh: ['zsh -f', 'autoload -U compinit; compinit -u -D; eval "$(heeler completions zsh)"'],
  fish: ['env TERM=dumb fish --no-config', 'heeler completions fish | source'],
};

for (const [shell, [command, setUp]] of Object.entries(SHELLS)) {
  const isHere = process.platform === 'linux' && findProgram(shell, process.env);
  test.runIf(isHere)(`${shell} completes commands, flags, ids, agents and files`, async () => {
    const w = withHeelerOnPath();
    await w.run('first-task');
    w.write({ 'prompt.md': 'From a file' });
    const { type } = inTerminal(w, command);
    type(`${setUp}; touch "$OUT/ready"\n`);
    await expect.poll(() => existsSync(join(w.out, 'ready'))).toBe(true);
    type('heeler ad\t--id second --ag\toth\t--aft\tfir\t--fil\tprom\t\n');
    await expect
      .poll(async () => (await w.json('ls'))[1])
      .toMatchObject({ id: 'second', agent: 'other', after: ['first-task'], title: 'From a file' });
  });
}

test('completing starts no daemon', () => {
  const w = world();
  const complete = (...words: string[]) =>
    spawnSync(process.execPath, [CLI, 'complete', '--', ...words], { env: w.env, encoding: 'utf8' }).stdout;
  expect([complete('show', ''), complete('install', 's')]).toEqual(['', 'service\t\n']);
  expect(complete('ls', '--state', 'c')).toBe('checking\t\ncancelled\t\n');
  expect(readdirSync(w.home)).toEqual(['config.toml']);
});

longTest('demo --ui serves a fleet at work, and leaves nothing behind', async () => {
  const w = world();
  const { child, soFar, outcome } = w.start(['demo', '--ui', '--no-open']);
  onTestFinished(() => child.kill() && outcome);
  await expect.poll(() => soFar.stdout).toContain('#token=');
  const [, origin, token] = /(http\S+)\/#token=(\w+)/.exec(soFar.stdout);
  const tasks = () => fetch(`${origin}/api/tasks`, { headers: { authorization: `Bearer ${token}` } });
  await expect
    .poll(async () => (await (await tasks()).json()).map(({ id, state, reason }) => `${id} ${reason ?? state}`))
    .toEqual(
      expect.arrayContaining([
        'rounding max_failures',
        'flaky needs_review',
        'discount done',
        'translate usage_limit',
        'coupons running',
      ]),
    );
  child.kill('SIGINT');
  expect((await outcome).status).toBe(130);
  expect(readdirSync(w.env.TMPDIR)).toEqual([]);
  await expect(tasks()).rejects.toThrow();
});
