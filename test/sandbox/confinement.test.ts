import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { breakProgram, handTo, OUTSIDE_TMP, sandbox, USERS } from '../support/confined.ts';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { sampled } from '../support/long.ts';
import { causes, DEFAULT_HOME, isAlive, kill, type World } from '../support/world.ts';

/** Shell lines that print `name: yes` or `name: no` for each command, as it works or fails. */
function probes(commands: Record<string, string>): string {
  const line = ([name, command]) =>
    `if (${command}) >/dev/null 2>&1; then echo "${name}: yes"; else echo "${name}: no"; fi`;
  return Object.entries(commands).map(line).join('\n');
}

function answers(commands: Record<string, string>, answer: string): string[] {
  return Object.keys(commands).map((name) => `${name}: ${answer}`);
}

/** A world whose scripts can write $OUT wherever it lies. */
function openWorld(settings = {}, under = OUTSIDE_TMP, home?: string): World {
  const w = world({}, { under, home });
  w.configure({ writable: [w.out], ...settings });
  return w;
}

const notice = async (w: World): Promise<string> => (await w.json('inbox')).at(-1).text;

const LAYOUTS = {
  'with a mount for each path': { under: OUTSIDE_TMP, prepare() {} },
  'with one mount, for hard links': {
    under: OUTSIDE_TMP,
    prepare: (w: World) => symlinkSync('/bin/true', join(w.root, 'bin/pnpm')),
  },
  'in the default home': {
    under: OUTSIDE_TMP,
    home: DEFAULT_HOME,
    prepare: (w: World) => symlinkSync('/bin/true', join(w.root, 'bin/pnpm')),
  },
  'beneath the temporary folder': {
    under: '/tmp',
    prepare: (w: World) => symlinkSync('/bin/true', join(w.root, 'bin/pnpm')),
  },
  'without Landlock': { under: '/tmp', prepare: (w: World) => breakProgram(w, 'perl') },
};

describe.runIf(sandbox).each(sampled(USERS))('as %s', (user) => {
  test.each(Object.entries(LAYOUTS))('%s, each kind of run reaches only what it should', async (_, layout) => {
    const w = openWorld({}, layout.under, layout.home);
    layout.prepare(w);
    w.env.GOMODCACHE = join(w.env.HOME, 'moved/modules');
    w.git('worktree', 'add', '--quiet', '--detach', join(w.root, 'linked'));
    const allowed = {
      workspace: 'touch probe && rm probe',
      tmp: 'rm "$(mktemp /tmp/heeler-test-XXXXXX)" "$(mktemp)"',
      caches: 'touch ~/.cache/x ~/.npm/x ~/.cargo/x "$GOMODCACHE/x"',
      writable: 'touch "$OUT/x"',
      reading: `cat ${w.repo}/README.md ~/.cargo/config.toml`,
    };
    const refused = {
      checkout: `echo x >>${w.repo}/README.md || chmod +x ${w.repo}/README.md`,
      'linked checkout': `touch ${w.root}/linked/x`,
      'git directory': `git -C ${w.repo} branch planted`,
      'earlier workspace': `touch ${w.home}/worktrees/earlier/x`,
      'later workspace': `touch ${w.home}/worktrees/later/x`,
      home: `touch ${w.home}/x || rm ${w.home}/heeler.db`,
      "cargo's settings": 'echo x >>~/.cargo/config.toml',
      'missing settings':
        'echo x >~/.m2/settings.xml || echo x >~/.gradle/gradle.properties || touch ~/.gradle/init.d/x',
      secrets: `grep -r other-task-secret ${w.home}/secrets`,
      settings: `grep agent ${w.home}/config.toml`,
      env_file: `grep TOKEN ${w.env.HOME}/heeler.env`,
      'other jobs': `grep -r 'do earlier' ${w.home}/jobs`,
      environments: 'cat /proc/[0-9]*/environ | grep -a other-task-secret',
      signals: 'kill -0 "$(cat "$OUT/daemon")"',
      ...(layout.under === OUTSIDE_TMP && { "user's home": 'touch ~/x' }),
    };
    const probe = (kind: string) => `sh "$OUT/probe.sh" >"$OUT/${kind}"; echo still here >/dev/stderr`;
    w.write({ 'probe.sh': probes({ ...allowed, ...refused }) }, w.out);
    w.write({ 'heeler.env': 'TOKEN=x\n', '.cargo/config.toml': '' }, w.env.HOME);
    w.configure({ writable: [w.out], env_file: '~/heeler.env' });
    w.script('earlier', 'gate never');
    w.script('later', 'gate never');
    w.script('t', `gate go; ${probe('agent')}; ${WORK}`);
    w.script('review-t', `${probe('reviewer')}; echo '{"verdict": "pass", "reason": "Fine."}'`);
    handTo(w, user);

    await w.start(['add', 'do earlier', '--id', 'earlier'], { env: { ITS_OWN: 'other-task-secret' } }).outcome;
    w.write({ daemon: String((await w.json('status')).pid) }, w.out);
    await expect.poll(() => w.lines('starts')).toEqual(['earlier.1']);
    w.write({ 'heeler.toml': `setup = '${probe('setup')}'\n[gate]\nreviewer = "other"\n` });
    await w.add('t', undefined, '--check', probe('check'));
    await expect.poll(() => w.lines('starts')).toContain('t.1');
    w.write({ 'heeler.toml': '' });
    await w.add('later');
    await expect.poll(() => w.lines('starts')).toContain('later.1');
    w.open('go');

    expect(await w.ended('t')).toMatchObject({ overall: 'PASS' });
    for (const kind of ['setup', 'agent', 'check', 'reviewer'])
      expect(w.lines(kind), kind).toEqual([...answers(allowed, 'yes'), ...answers(refused, 'no')]);
  });
});

test.runIf(sandbox).each(['in the default home', 'with a mount for each path'] as const)(
  '%s, a file of secrets that is saved during a run stays hidden',
  async (name) => {
    const layout = LAYOUTS[name];
    const w = openWorld({ env_file: 'keys.env' }, layout.under, layout.home);
    layout.prepare(w);
    w.write({ 'keys.env': 'TOKEN=old\n', 'notes.txt': 'for all\n' }, w.home);
    await w.add('t', `gate go; (cd ${w.home}; cat config.toml* keys.env notes.txt) >"$OUT/read"; ${WORK}`);
    await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
    for (const file of ['config.toml', 'keys.env'].map((each) => join(w.home, each))) {
      renameSync(file, `${file}~`);
      writeFileSync(file, `# a new secret\n${readFileSync(`${file}~`, 'utf8')}`);
      rmSync(`${file}~`);
    }
    w.open('go');
    await w.ended('t');
    expect(w.lines('read')).toEqual(['for all']);
  },
);

describe.runIf(sandbox).each(['with Landlock', 'without Landlock'])('the keeper, %s', (kind) => {
  const made = (settings = {}) => {
    const w = world(settings);
    if (kind === 'without Landlock') breakProgram(w, 'perl');
    return w;
  };

  test('asks the real command to stop, and ends what has detached and cleared its environment', async () => {
    const w = made();
    const orphan = `(env -i OUT="$OUT" ORPHAN="$OUT" setsid sleep 600 &)`;
    await w.add('t', `trap 'echo asked >"$OUT/term"; exit' TERM; ${orphan}; echo up >"$OUT/up"; sleep 600 & wait`);
    await expect.poll(() => w.read('up')).toBe('up\n');
    await expect.poll(() => w.processes(`ORPHAN=${w.out}`)).toHaveLength(1);
    const { pid } = (await w.show('t')).live;
    expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toMatch(/^\/bin\/sh\0[^\0]*agent\.sh\0$/);
    await w.heeler('cancel', 't');
    expect([w.read('term'), await isAlive(pid), await w.processes(`ORPHAN=${w.out}`)]).toEqual(['asked\n', false, []]);
  });

  test('tells an exit from a signal, and an agent that spins from one that works', async () => {
    const w = made({ watchdog: { stall_after: '1s', backoff: '10ms', max_deaths: 4 } });
    await w.add('t', byAttempt('exit 7', 'sleep 600', 'echo go; while :; do :; done', WORK));
    await expect.poll(() => w.lines('starts')).toContain('t.2');
    kill((await w.show('t')).live.pid);
    expect(causes(await w.ended('t'))).toEqual(['error_crash', 'process_gone', 'heartbeat_stale', null]);
    expect((await w.heeler('deaths', 't')).stdout).toMatch(/exit 7.*killed by SIGKILL/s);
  });
});

describe.runIf(sandbox)('a confined run', () => {
  test('is a worker without its variables', async () => {
    const w = world();
    await w.run('failed', 'heeler blocked "Why?"');
    const heeler = 'env -i PATH="$PATH" heeler';
    const refused = ['ack failed', 'accept failed', 'retry failed', 'add more', 'ui --no-open', 'hook --http', 'down'];
    const tries = refused.map((words) => `${heeler} ${words} >>"$OUT/answers" 2>&1`).join('\n');
    const posing = 'HEELER_ATTEMPT_ID=failed.1 heeler blocked "Mine?"';
    const task = await w.run('t', `${tries}\n${heeler} show failed >"$OUT/shown"; ${posing}`);
    expect(w.lines('answers')).toEqual(
      refused.map(() => expect.stringMatching(/a worker agent cannot .* this is t\.1/)),
    );
    expect(w.read('shown')).toContain('Why?');
    expect(task).toMatchObject({ reason: 'blocked', detail: 'The agent asks: Mine?' });
    expect(await w.json('inbox')).toHaveLength(2);
    expect(await w.json('ls')).toHaveLength(2);
  });

  test('gains nothing by speaking to the socket without saying who it is', async () => {
    const w = world();
    await w.run('failed', 'heeler blocked "Why?"');
    const request = { method: 'ack', params: { ids: ['failed'] }, key: 'k', cwd: '/', env: {}, installedAt: 0 };
    const ask = `const socket = require('net').connect(process.env.HEELER_HOME + '/daemon.sock');
      socket.on('data', (answer) => console.log(String(answer)) || socket.end()).write('${JSON.stringify(request)}\\n');`;
    w.write({ 'ask.cjs': ask }, w.out);
    expect((await w.run('t', `node "$OUT/ask.cjs"; ${WORK}`)).summary).toContain("did not show heeler's key");
    expect(await w.json('inbox')).toHaveLength(2);
  });

  test('waits with its claim for a daemon that is down, and starts none', async () => {
    const w = world();
    await w.add('t', 'gate go; ASKING="$OUT" heeler blocked "Still there?"');
    await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
    await w.heeler('down');
    w.open('go');
    await expect.poll(() => w.processes(`ASKING=${w.out}`)).toHaveLength(1);
    expect((await w.heeler('doctor')).stdout).toContain('the daemon starts when needed');
    expect(await w.ended('t')).toMatchObject({ reason: 'blocked', detail: 'The agent asks: Still there?' });
  });

  test("may be a program in heeler's home, and reads its prompt from its file", async () => {
    const w = world({ agent: 'mine', agents: { mine: { kind: 'command', command: ['./mine.sh'] } } });
    w.write(
      { 'mine.sh': '#!/bin/sh\ncat "$HEELER_PROMPT_FILE" "$HEELER_HOME/rules.md" >t.txt', 'rules.md': '!' },
      w.home,
    );
    await w.run('t');
    expect(w.git('show', 'heeler/t:t.txt')).toBe('do t!');
  });

  test("sees no other run's build daemon, nor the user's", async () => {
    const w = world();
    w.write({ '.gradle/daemon/users': '' }, w.env.HOME);
    const script = `touch ~/.gradle/daemon/$HEELER_TASK_ID; ls ~/.gradle/daemon >"$OUT/$HEELER_TASK_ID"; ${WORK}`;
    await w.run('a', script);
    await w.run('b', script);
    expect([w.read('a'), w.read('b')]).toEqual(['a\n', 'b\n']);
  });

  test.each(Object.entries(LAYOUTS).slice(0, 2))(
    '%s, has a refused write named, with the line that allows it',
    async (_, layout) => {
      const w = openWorld();
      layout.prepare(w);
      mkdirSync(join(w.env.HOME, 'my data'));
      const task = await w.run('t', `touch ~/'my data/a'; echo x >${w.repo}/README.md; echo Failed.`);
      expect(task).toMatchObject({ reason: 'permission_denied' });
      const text = await notice(w);
      const advice = [`writable = ["${w.out}", "~/my data"] in heeler.toml`, 'no setting does'];
      for (const words of [`writing ${w.env.HOME}/my data/a`, `writing ${w.repo}/README.md`, ...advice])
        expect(text).toContain(words);
    },
  );
});

test.runIf(sandbox).each([
  [{}, ['agent: no', 'check: no']],
  [{ permissions: 'shell' }, ['agent: yes', 'check: no']],
  [{ confine: false }, ['agent: yes', 'check: yes']],
  [{ workspace: 'shared' }, ['agent: yes', 'check: yes']],
])('with %j, these can write the repository: %j', async (settings, expected) => {
  const w = world(settings);
  const probe = (name: string) => `${probes({ [name]: `git -C ${w.repo} branch -f ${name}` })} >>"$OUT/answers"`;
  await w.run('t', `${probe('agent')}; ${WORK}`, '--check', probe('check'));
  expect(w.lines('answers')).toEqual(expected);
});

test.runIf(sandbox)('add and doctor name a writable path that is missing, or would open the checkout', async () => {
  const w = openWorld();
  w.configure({ writable: ['~/missing', w.root, 'build'] });
  w.script('t', `touch ${w.repo}/x ${w.home}/x ~/x; ${WORK}`);
  const lines = [/"~\/missing", but .* does not exist/, /would cover your checkout/, /"build", which is ignored/];
  const [{ stderr }, { stdout }] = [await w.heeler('add', 'do t', '--id', 't'), await w.heeler('doctor')];
  for (const line of lines)
    expect([stderr, stdout]).toEqual([expect.stringMatching(line), expect.stringMatching(line)]);
  await w.ended('t');
  expect([w.repo, w.home, w.env.HOME].map((dir) => existsSync(join(dir, 'x')))).toEqual([false, false, true]);
});

test('where no sandbox works, tasks still run, and doctor says why', async () => {
  const w = world({ gate: { checks: checks('true') } });
  breakProgram(w, 'bwrap');
  expect(await w.run('t')).toMatchObject({ overall: 'PASS' });
  expect((await w.heeler('doctor')).stdout).toMatch(/warn.*confinement.*runs are not confined, because/);
});

describe.runIf(sandbox)('a command that only confinement stops', () => {
  const NEEDS_HOME = 'mkdir -p ~/.tool/state';
  const LINE = 'To allow it: writable = ["~/.tool"] in heeler.toml, once ~/.tool exists';
  const homeWorld = (settings: object) => {
    const w = world({}, { under: OUTSIDE_TMP });
    const command = ['/bin/sh', '-c', WORK];
    w.configure({ agents: { scripted: { command } }, ...settings });
    return w;
  };

  test('escalates before any attempt, as a set-up', async () => {
    const w = homeWorld({ setup: NEEDS_HOME });
    expect(await w.run('t')).toMatchObject({ reason: 'setup_failed', attempts: [] });
    expect(await notice(w)).toContain(LINE);
  });

  test.each([
    ['a check', { gate: { checks: checks(NEEDS_HOME) } }, []],
    ['a goal', {}, ['--check', NEEDS_HOME]],
  ])('escalates once as %s, and passes with the line that it names', async (_, settings, flags) => {
    const w = homeWorld(settings);
    expect(await w.run('t', undefined, ...flags)).toMatchObject({
      reason: 'check_cannot_run',
      retry_count: 0,
      attempts: [{}],
    });
    expect(await notice(w)).toContain(LINE);
    mkdirSync(join(w.env.HOME, '.tool'));
    w.write({ 'heeler.toml': 'writable = ["~/.tool"]\n' });
    await w.heeler('retry', 't');
    expect(await w.ended('t')).toMatchObject({ overall: 'PASS' });
  });

  test.each([
    ['needs more rights', 'mkdir -p m && LC_ALL=C mount -t tmpfs none m', 'check_cannot_run'],
    ['does not say why', `${NEEDS_HOME} 2>/dev/null`, 'base_failing'],
  ])('names the setting if it %s', async (_, check, reason) => {
    const w = homeWorld({ gate: { checks: checks(check) } });
    expect(await w.run('t')).toMatchObject({ reason, retry_count: 0, attempts: [{}] });
    expect(await notice(w)).toContain('confine = false');
  });

  test('goes back to the agent if the work is what writes outside', async () => {
    const w = homeWorld({ gate: { max_failures: 2, checks: checks(`test ! -e t.txt || ${NEEDS_HOME}`) } });
    expect(await w.run('t')).toMatchObject({ reason: 'max_failures', retry_count: 2 });
  });
});

test("unconfined, the notice names the agent's changes to the checkout, and not the user's", async () => {
  const w = world({ agent: 'streaming', confine: false }, { files: { 'a.txt': '', 'b.txt': '', 'mine.txt': '' } });
  const did = (tool: string, input: object) => stream.call(tool, tool, input) + stream.returned(tool, 'ok');
  const command = `echo x >${w.repo}/b.txt`;
  const calls = did('Edit', { file_path: `${w.repo}/a.txt` }) + did('Bash', { command });
  await w.add('t', `${stream.init()}echo x >${w.repo}/a.txt; ${command}; gate go\n${calls}${WORK}${stream.result()}`);
  w.write({ 'mine.txt': 'by the user' });
  w.open('go');
  await w.ended('t');
  expect(await notice(w)).toContain(`Its agent also changed your checkout, ${w.repo}: a.txt, b.txt\n`);
});
