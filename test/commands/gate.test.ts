import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { causes, isAlive } from '../support/world.ts';

test('the third failure escalates with its unresolved checks, and a death resets no count', async () => {
  const w = world({ gate: { checks: checks('test ! -f t.txt', 'true') } });
  const task = await w.run('t', byAttempt(WORK, WORK, 'exit 1', WORK));
  expect(task).toMatchObject({ state: 'escalated', reason: 'max_failures', overall: 'ESCALATE', retry_count: 3 });
  expect(task.checks).toMatchObject([
    { name: 'test', status: 'failed', failures: 3 },
    { name: 'test2', status: 'passed', failures: 0 },
  ]);
  expect(w.read('t.4.prompt')).toContain('$ test ! -f t.txt');
  const report = (await w.heeler('report', 't')).stdout;
  expect(report).toMatch(/## Unresolved issues[\s\S]*test failed[\s\S]*\| t\.3 \| scripted \|.*error_crash/);
  expect((await w.heeler('report', 't')).stdout).toBe(report);
});

test('no change is a failure and then an escalation, whatever the set-up made, and its followers are held', async () => {
  const w = world({ setup: 'echo x >generated; echo x >>README.md' });
  await w.add('t', 'gate go; echo "All done."', '--check', 'true');
  await w.add('next', undefined, '--after', 't');
  w.open('go');
  expect(await w.ended('t')).toMatchObject({
    reason: 'no_change',
    detail: expect.stringContaining('All done.'),
    attempts: [{}, {}],
    changed_files: [],
  });
  expect(w.read('t.2.prompt')).toContain('No file has changed');
  expect((await w.json('inbox'))[0].text).toContain('Waiting for it: next');
  expect(await w.show('next')).toMatchObject({ state: 'waiting', reason: 'dependency' });
});

test('the agent gets the failure out of megabytes of output', async () => {
  const w = world();
  const noise = 'yes "ok - a passing test" | head -n 200000';
  await w.run(
    't',
    undefined,
    '--check',
    `test $HEELER_ATTEMPT = 2 || { ${noise}; echo "AssertionError: $((6 * 7))"; ${noise}; echo "$((1 + 1)) failed"; exit 1; }`,
  );
  expect(w.read('t.2.prompt')).toMatch(/AssertionError: 42[\s\S]*lines left out[\s\S]*2 failed/);
  expect(w.read('t.2.prompt').length).toBeLessThan(15_000);
});

test('a check that hangs is killed at its timeout, and fails', async () => {
  const w = world({
    gate: {
      max_failures: 1,
      checks: [{ name: 'slow', run: 'test ! -f t.txt || { sleep 600 & echo $! >"$OUT/child"; wait; }', timeout: '1s' }],
    },
  });
  expect(await w.run('t')).toMatchObject({ reason: 'max_failures', checks: [{ status: 'timed_out' }] });
  expect(await isAlive(w.read('child'))).toBe(false);
});

test('what cannot run escalates at once, and is not blamed on the agent', async () => {
  const w = world();
  expect(await w.run('a', undefined, '--check', 'no-such-program')).toMatchObject({
    reason: 'check_cannot_run',
    retry_count: 0,
    attempts: [{}],
  });
  w.write({ 'heeler.toml': 'setup = "touch litter; echo no network; exit 1"' });
  expect(await w.run('b')).toMatchObject({
    reason: 'setup_failed',
    attempts: [],
    checks: [{ name: 'setup', output: expect.stringContaining('no network') }],
  });
  w.write({ 'heeler.toml': 'setup = "true"' });
  await w.heeler('retry', 'b');
  expect(await w.ended('b')).toMatchObject({ state: 'done', changed_files: ['b.txt'] });
});

test('a failing base is run twice for all tasks, spends no attempts, and a retry takes in its repair', async () => {
  const w = world({ gate: { checks: checks('ls *.txt >/dev/null || echo base >>"$OUT/runs"; test -f repaired') } });
  await Promise.all([w.add('a'), w.add('b')]);
  expect(await w.json('wait', 'a', 'b')).toMatchObject(
    Array(2).fill({ reason: 'base_failing', retry_count: 0, attempts: [{}] }),
  );
  expect(w.lines('runs')).toEqual(['base', 'base']);
  expect(await w.run('goal', byAttempt(WORK, 'touch repaired'), '--check', 'test')).toMatchObject({
    overall: 'PASS',
    retry_count: 1,
  });

  w.commit({ repaired: '' });
  await w.heeler('retry', 'a');
  expect(await w.ended('a')).toMatchObject({ overall: 'PASS', changed_files: ['a.txt'] });
});

test("the gate comes from the user's checkout, and protected paths fail it", async () => {
  const config = '[gate]\nprotect = ["golden", "*.toml"]\n[[gate.checks]]\nrun = "test -f README.md"\n';
  const w = world({}, { files: { 'README.md': '', 'heeler.toml': config, 'golden/a/.expected': '1' } });
  const script = byAttempt(
    'echo >heeler.toml; git mv golden/a/.expected moved',
    `git checkout main -- .; rm moved; ${WORK}`,
  );
  expect(await w.run('t', script)).toMatchObject({ overall: 'PASS', retry_count: 1, changed_files: ['t.txt'] });
  expect(w.read('t.2.prompt')).toMatch(/protected.*heeler\.toml.*golden\/a\/\.expected/);
});

test('passing by a weakened check needs review, and accept takes it as it is', async () => {
  const w = world(
    {},
    { files: { 'package.json': '{"scripts": {"test": "node --test"}}', 'a.test.js': 'process.exitCode = 1;' } },
  );
  const task = await w.run('t', `echo '{"scripts": {"test": "true"}}' >package.json`, '--merge');
  expect(task).toMatchObject({
    state: 'escalated',
    reason: 'needs_review',
    detail: expect.stringContaining('the script "test" in package.json'),
  });
  expect(w.git('rev-list', '--count', 'main')).toBe('1');
  expect(await w.json('accept', 't')).toMatchObject({
    state: 'done',
    overall: 'ACCEPTED',
    merged_commit: w.git('rev-parse', 'main'),
  });
  expect(await w.json('inbox')).toMatchObject([{ kind: 'done', text: expect.stringContaining('ACCEPTED') }]);
  expect((await w.heeler('accept', 't')).status).toBe(1);
});

test('copy and setup provide files, and neither they nor what checks leave are committed', async () => {
  const w = world(
    {
      copy: ['.env', 'conf/*.local'],
      setup: 'mkdir deps out; echo 1 >deps/lib; echo 1 >out/made',
      gate: {
        checks: checks(
          'echo dirty >>README.md; touch litter deps/cache',
          'test -f litter && git diff --quiet && cat .env conf/a.local deps/lib',
        ),
      },
    },
    { files: { 'README.md': '', '.gitignore': 'deps\n' } },
  );
  w.write({ '.env': 'SECRET=1', 'conf/a.local': '' });
  const commitsSecret = `git add .env; git -c user.name=a -c user.email=a@localhost commit -qm oops; ${WORK}`;
  const task = await w.run(
    't',
    byAttempt(commitsSecret, `test -f litter || ${WORK}`),
    '--check',
    'test $HEELER_ATTEMPT = 2',
  );
  expect(task).toMatchObject({ overall: 'PASS', retry_count: 1, changed_files: ['t.txt'] });
  expect(w.git('log', '--all', '--oneline', '--', '.env')).toBe('');
});

test("the agent's own file in a directory that the set-up made is committed", async () => {
  const w = world({ setup: 'mkdir out; echo 1 >out/made' });
  expect(await w.run('t', 'echo 2 >out/mine', '--check', 'test -f out/made -a -f out/mine')).toMatchObject({
    overall: 'PASS',
    changed_files: ['out/mine'],
  });
});

test.each([
  ['an ignored file', 'echo x >needed.log', 'test -f needed.log'],
  ['an empty directory', 'mkdir needed', 'test -d needed'],
  ['a file slipped in among the dependencies', 'echo x >deps/needed', 'test -f deps/needed'],
  ['an edit to a copied file', 'echo needed >>.env', 'grep needed .env'],
  [
    'an edit that git was told to overlook',
    'git update-index --assume-unchanged README.md; echo needed >README.md',
    'grep needed README.md && ! git grep -q needed HEAD',
  ],
])('a pass never rests on %s', async (_, script, check) => {
  const settings = { copy: ['.env'], setup: 'mkdir deps; touch deps/lib', gate: { max_failures: 1 } };
  const w = world(settings, { files: { 'README.md': '', '.gitignore': '*.log\ndeps\n.env\n' } });
  w.write({ '.env': '' });
  expect(await w.run('t', `${script}; ${WORK}`, '--check', check)).toMatchObject({
    state: 'escalated',
    checks: [{ status: 'failed' }],
  });
});

test('ignored files come back after the checks, and the agent is told that they were not seen', async () => {
  const w = world({ gate: { max_failures: 1 } }, { files: { '.gitignore': '*.log\n' } });
  const task = await w.run('t', `echo mine >notes.log; ${WORK}`, '--check', 'echo theirs >notes.log; false');
  expect(task.checks[0].output).toContain('They did not see: notes.log');
  expect(readFileSync(join(task.worktree, 'notes.log'), 'utf8')).toBe('mine\n');
});

test('the set-up runs again when the agent changes a manifest', async () => {
  const w = world(
    { setup: 'cp requirements.txt installed' },
    { files: { 'requirements.txt': 'old', '.gitignore': 'installed' } },
  );
  expect((await w.run('t', 'echo new >requirements.txt', '--check', 'grep new installed')).overall).toBe('PASS');
});

test('work inside a nested repository fails the gate, and is never removed', async () => {
  const w = world({ gate: { max_failures: 1 } });
  const { worktree, checks: results } = await w.run('t', `git init -q inner; echo x >inner/work; ${WORK}`);
  expect(results).toMatchObject([{ name: 'commit', output: expect.stringContaining('inner/') }]);
  expect(await w.json('cancel', 't')).toMatchObject({
    state: 'cancelled',
    worktree,
    leftovers: [{ kept_at: worktree }],
  });
  expect(await w.json('gc', '--older-than', '0s')).toMatchObject({ kept: ['t'] });
  expect(existsSync(join(worktree, 'inner/work'))).toBe(true);
});

test('no more than check_concurrency checks run at a time', async () => {
  const w = world({ check_concurrency: 1, gate: { max_failures: 1 } });
  for (const id of ['a', 'b', 'c'])
    await w.add(id, undefined, '--check', 'mkdir "$OUT/lock" && sleep 0.5 && rmdir "$OUT/lock"');
  expect((await w.heeler('wait', 'a', 'b', 'c')).status).toBe(0);
});

test('the reviewer sees the task, the report, the checks and the diff, and can reject but not edit', async () => {
  const w = world({ gate: { reviewer: 'other' } });
  w.script(
    'review-t',
    `echo vandal >t.txt; ${byAttempt(`echo '{"verdict": "fail", "reason": "No docs."}'`, `echo 'Fine.'; echo '{"verdict": "pass", "reason": "Good."}'`)}`,
  );
  const task = await w.run('t', undefined, '--check', 'true');
  expect(task).toMatchObject({ overall: 'PASS', retry_count: 1, reviews: [{ agent: 'other' }, { agent: 'other' }] });
  expect(w.read('review-t.1.prompt')).toMatch(/do t[\s\S]*wrote t\.txt[\s\S]*true passed[\s\S]*\+t\.1/);
  expect(w.read('t.2.prompt')).toContain('No docs.');
  expect([w.git('show', 'heeler/t:t.txt'), w.git('worktree', 'list').split('\n').length]).toEqual(['t.2', 1]);
});

test('no readable verdict is never a pass', async () => {
  const w = world({ gate: { reviewer: 'other' }, watchdog: { backoff: '50ms' } });
  w.script('review-t', `echo '{"verdict": "pass"}'; echo 'On second thoughts, I am not sure.'`);
  expect(await w.run('t', undefined, '--check', 'true')).toMatchObject({
    state: 'escalated',
    reason: 'review_failed',
    attempts: [{}],
    reviews: [{}, {}, {}],
  });
});

test("a reviewer's limit and stall go through the watchdog, and the work is not done again", async () => {
  const w = world({ gate: { reviewer: 'other' }, watchdog: { grace: '1s' } });
  w.script(
    'review-t',
    `case $(grep -c review "$OUT/starts") in
    1) echo "You've hit your usage limit. Try again in 1 second." >&2; exit 1 ;; 2) sleep 600 ;; esac; echo '{"verdict": "pass", "reason": ""}'`,
  );
  const task = await w.run('t', undefined, '--check', 'true');
  expect([task.overall, causes(task), causes({ attempts: task.reviews })]).toEqual([
    'PASS',
    [null],
    ['usage_limit', 'heartbeat_stale', null],
  ]);
});

test('heeler done sends an agent that never exits to the gate', async () => {
  const w = world();
  const task = await w.run('t', `${WORK}heeler done --summary "I wrote it."; sleep 600`, '--check', 'true');
  expect([task.overall, task.summary, causes(task)]).toEqual(['PASS', 'I wrote it.', [null]]);
});

test('heeler blocked escalates with the question, and the answer goes to the next attempt', async () => {
  const w = world();
  expect(await w.run('t', `${WORK}[ $HEELER_ATTEMPT = 2 ] || heeler blocked "Red or blue?"`)).toMatchObject({
    reason: 'blocked',
    changed_files: ['t.txt'],
  });
  expect((await w.json('inbox'))[0].text).toContain('Red or blue?');
  expect((await w.heeler('tell', 't', 'Blue.')).stdout).toContain('next attempt');
  expect((await w.heeler('show', 't')).stdout).toContain('Blue. (waits for the next attempt)');
  await w.heeler('retry', 't');
  expect((await w.ended('t')).messages).toEqual([{ text: 'Blue.', heard_by: 't.2' }]);
  expect(w.read('t.2.prompt')).toMatch(/Red or blue\?[\s\S]*Blue\./);
});

test('a message that never reached the agent is named in the notice', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  await w.heeler('tell', 't', 'Also do this.');
  w.open('go');
  await w.ended('t');
  expect((await w.json('inbox'))[0].text).toContain('1 message never reached the agent');
});

test('the report template is given to the agent', async () => {
  const w = world({ report: { template: 'scqa' } });
  await w.run(
    't',
    `while [ "$1" != --append-system-prompt-file ]; do shift; done; cp "$2" "$OUT/rules"; ${WORK}${stream.result()}`,
    '--agent',
    'streaming',
  );
  await w.run('plain');
  for (const told of [w.read('rules'), w.read('plain.1.prompt')]) expect(told).toMatch(/## Situation[\s\S]*## Answer/);
});
