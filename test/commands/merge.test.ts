import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byAttempt, checks, WORK, world } from '../support/fixtures.ts';

const COUNTED = 'echo "$(git rev-parse HEAD^{tree})" >>"$OUT/checked"';
const MERGING = { gate: { checks: checks(COUNTED) } };
const states = async (w) => (await w.json('ls')).map(({ state }) => state);

test('work that passed on the tip is merged without a second check, and its branch goes', async () => {
  const w = world({ ...MERGING, merge: { style: 'merge' } });
  const task = await w.run('t', undefined, '--merge');
  expect(task).toMatchObject({
    state: 'done',
    overall: 'PASS',
    commit: w.git('rev-parse', 'main'),
    merged_commit: task.commit,
  });
  expect([w.lines('checked').length, w.git('branch'), w.git('status', '--porcelain')]).toEqual([1, '* main', '']);
  expect(existsSync(join(w.repo, 't.txt'))).toBe(true);
  expect((await w.heeler('diff', 't')).stdout).toContain('+t.1');

  await w.heeler('retry', 't', '--note', 'Once more.');
  await w.ended('t');
  expect(w.git('show', 'main:t.txt')).toBe('t.2');
});

test.each([
  ['as it was checked', {}, 1],
  ['with an edit', { 'edit.txt': 'by hand' }, 2],
])('work that is accepted %s lands on a tree that has passed, and no tree is checked twice', async (_, edits, runs) => {
  const w = world(MERGING);
  const task = await w.run('t', `printf '<<<<<<< ours\\n' >t.txt`, '--merge');
  expect(task.reason).toBe('needs_review');
  w.write(edits, task.worktree);
  await w.heeler('accept', 't');
  await w.ended('t');
  expect(w.lines('checked')).toHaveLength(runs);
  expect(w.lines('checked').at(-1)).toBe(w.git('rev-parse', 'main^{tree}'));
});

test('many tasks land, and the target only ever points at a tree that passed', async () => {
  const w = world(MERGING);
  await w.plan('run', Array(12).fill({ prompt: 'x' }), '--merge');
  expect(w.filesIn('main')).toHaveLength(13);
  const tips = w.git('reflog', 'show', '--format=%T', 'main').split('\n').slice(0, -1);
  expect(w.lines('checked')).toEqual(expect.arrayContaining(tips));
  await expect.poll(() => w.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('waiting tasks are checked together, and a culprit is found by halving', async () => {
  const check = `case $PWD in *warm+*) echo run >>"$OUT/merge-checks";; esac; ! { test -f t5.txt && test -f rival; }`;
  const w = world({ concurrency: 16, gate: { max_failures: 1, checks: checks(check) } });
  w.write({ 't0.txt': 'in the way' });
  w.script('default', `[ $HEELER_TASK_ID = t0 ] || gate go; ${WORK}`);
  await w.plan(
    'add',
    Array.from({ length: 16 }, (_, n) => ({ id: `t${n}`, prompt: 'x' })),
    '--merge',
  );
  await w.json('inbox', '--wait');
  await expect.poll(() => w.lines('starts')).toHaveLength(16);
  w.open('go');
  await expect.poll(() => states(w)).toEqual(Array(16).fill('merging'));
  w.commit({ rival: '' });
  rmSync(join(w.repo, 't0.txt'));
  await w.heeler('wait');
  expect((await w.json('ls', '--state', 'escalated')).map(({ id }) => id)).toEqual(['t5']);
  expect(w.filesIn('main')).toHaveLength(17);
  expect(w.lines('merge-checks').length).toBeLessThanOrEqual(11);
});

test("work that fails only on top of the target goes back to the agent, with the target's changes", async () => {
  const w = world({ gate: { checks: checks('! { test -f old-name && test -f renamed; }') } });
  await w.add('t', byAttempt('gate go; touch old-name', 'test -f renamed && mv old-name new-name'), '--merge');
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  w.commit({ renamed: '' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ state: 'done', retry_count: 1, changed_files: ['new-name'] });
  expect(w.filesIn('main')).toEqual(['README.md', 'new-name', 'renamed']);
});

test('a target that fails by itself is not blamed on the task', async () => {
  const w = world({ gate: { checks: checks('test ! -f broken') } });
  await w.add('t', `gate go; ${WORK}`, '--merge');
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  w.commit({ broken: '' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ reason: 'base_failing', retry_count: 0 });
});

test('a conflict goes back to the agent, and markers never land', async () => {
  const w = world(MERGING);
  await w.add(
    't',
    byAttempt('gate go; echo agent >>README.md', 'true', "grep -v '^[<=>]' README.md >both; mv both README.md"),
    '--merge',
  );
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  w.commit({ 'README.md': 'hello\nuser\n' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ state: 'done', retry_count: 1 });
  expect(w.read('t.2.prompt')).toContain('with conflicts in: README.md');
  expect(w.read('t.3.prompt')).toContain('still hold conflict markers');
  expect(w.git('show', 'main:README.md')).toBe('hello\nagent\nuser');
});

test('conflicts have a bound of their own', async () => {
  const w = world({ ...MERGING, confine: false, merge: { max_conflicts: 2 } });
  const userCommits = `cd '${w.repo}'; echo "user $HEELER_ATTEMPT" >README.md; git -c user.name=u -c user.email=u@localhost commit -qam more`;
  expect(await w.run('t', `echo agent >README.md; ${userCommits}`, '--merge')).toMatchObject({
    reason: 'max_conflicts',
    retry_count: 0,
    attempts: [{}, {}],
  });
});

test("a user's edits are never overwritten: the merge waits, says why, and goes on", async () => {
  const w = world(MERGING, { files: { 'README.md': 'hello\n', other: '', '.gitignore': '*.local' } });
  w.write({ other: 'an edit that is not in the way' });
  expect((await w.run('clear', undefined, '--merge')).state).toBe('done');
  await w.heeler('ack', 'clear');

  w.write({ 'README.md': 'precious\n', 'my.local': 'precious too' });
  await w.add('t', 'echo agent >README.md; echo agent >my.local; git add -f my.local', '--merge');
  expect(await w.json('inbox', '--wait')).toMatchObject([
    { kind: 'blocked', task_id: 't', text: expect.stringMatching(/uncommitted changes.*README\.md/) },
  ]);
  expect(readFileSync(join(w.repo, 'README.md'), 'utf8')).toBe('precious\n');
  w.git('checkout', 'README.md');
  await expect
    .poll(() => w.show('t'))
    .toMatchObject({ state: 'merging', reason: 'blocked', detail: expect.stringContaining('my.local') });
  rmSync(join(w.repo, 'my.local'));
  expect((await w.ended('t')).state).toBe('done');
  expect([w.git('status', '--porcelain'), (await w.json('inbox')).map(({ kind }) => kind)]).toEqual([
    'M other',
    ['done'],
  ]);
});

test('a commit made while the checks run is kept, and checked with the work', async () => {
  const w = world({
    gate: {
      checks: checks(
        `${COUNTED}; case $PWD in *warm+*) touch "$OUT/merging"; while [ ! -e "$OUT/go" ]; do sleep 0.05; done;; esac`,
      ),
    },
  });
  await w.run('t');
  w.commit({ first: '' });
  const merging = w.start(['merge', 't', '--json']);
  await expect.poll(() => existsSync(join(w.out, 'merging'))).toBe(true);
  w.commit({ second: '' });
  await w.killDaemon();
  w.open('go');
  expect(JSON.parse((await merging.outcome).stdout)).toMatchObject({
    state: 'done',
    merged_commit: w.git('rev-parse', 'main'),
  });
  expect(w.filesIn('main')).toEqual(['README.md', 'first', 'second', 't.txt']);
  expect(w.lines('checked').at(-1)).toBe(w.git('rev-parse', 'main^{tree}'));
});

test('a task that is cancelled while it waits to merge does not land', async () => {
  const w = world(MERGING);
  w.write({ 't.txt': 'in the way' });
  await w.add('t', undefined, '--merge');
  await w.json('inbox', '--wait');
  expect((await w.json('cancel', 't')).state).toBe('cancelled');
  expect([await w.json('inbox'), w.git('rev-list', '--count', 'main'), w.git('show', 'heeler/t:t.txt')]).toEqual([
    [],
    '1',
    't.1',
  ]);
});

test('a target that is not checked out is advanced, unless it is being rebased', async () => {
  const w = world(MERGING);
  w.git('branch', 'release');
  await w.run('a', undefined, '--merge', '--target', 'release');
  expect([w.filesIn('release'), w.filesIn('main')]).toEqual([['README.md', 'a.txt'], ['README.md']]);

  w.commit({ more: '' });
  expect(() => w.git('rebase', '--exec', 'false', 'HEAD~1')).toThrow();
  await w.add('b', undefined, '--merge', '--target', 'main');
  await expect.poll(() => w.show('b')).toMatchObject({ detail: expect.stringContaining('being rebased') });
  w.git('rebase', '--continue');
  expect((await w.ended('b')).state).toBe('done');
});

test("with hooks = false, the repository's hooks, signing and merge settings get in nobody's way", async () => {
  const w = world({ ...MERGING, merge: { hooks: false } });
  const hooks = ['pre-commit', 'commit-msg', 'prepare-commit-msg', 'post-checkout', 'pre-merge-commit', 'post-merge'];
  await w.add('t', `gate go; ${WORK}`, '--merge');
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  w.commit({ meanwhile: '' });
  w.write(Object.fromEntries(hooks.map((hook) => [`.git/hooks/${hook}`, '#!/bin/sh\ntouch "$OUT/hook-ran"; exit 1'])));
  const settings = {
    'commit.gpgsign': 'true',
    'gpg.program': 'false',
    'merge.ff': 'only',
    'merge.verifySignatures': 'true',
    'branch.main.mergeOptions': '--no-ff --squash',
    'status.showUntrackedFiles': 'no',
    'diff.noprefix': 'true',
  };
  for (const [key, value] of Object.entries(settings)) w.git('config', key, value);
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ state: 'done', merged_commit: w.git('rev-parse', 'main') });
  expect([w.filesIn('main'), existsSync(join(w.out, 'hook-ran'))]).toEqual([
    ['README.md', 'meanwhile', 't.txt'],
    false,
  ]);
});

test('checks see the submodules, and edits inside one are not passed over', async () => {
  const w = world({ gate: { max_failures: 1, checks: checks('test -f lib/README.md') } });
  w.git('clone', '--quiet', '.', '../lib');
  w.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', join(w.root, 'lib'), 'lib');
  w.git('commit', '--quiet', '--message=Add a submodule');
  await Promise.all([w.add('a', undefined, '--merge'), w.add('b', undefined, '--merge')]);
  expect(await w.heeler('wait', 'a', 'b')).toMatchObject({ status: 0 });
  expect(w.git('status', '--porcelain')).toBe('');
  expect(await w.run('inside', `echo x >lib/README.md; ${WORK}`, '--merge')).toMatchObject({
    state: 'escalated',
    checks: [{ name: 'commit' }, {}],
  });
});

test('merge is refused for work that nothing checks, or that has escalated', async () => {
  const w = world();
  await w.run('unchecked');
  await w.run('failed', undefined, '--check', 'false');
  expect(await w.heeler('merge', 'unchecked')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no check is configured'),
  });
  expect(await w.heeler('merge', 'failed')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('heeler accept failed'),
  });
  await w.heeler('accept', 'failed');
  expect(await w.json('merge', 'failed')).toMatchObject({ state: 'escalated', reason: 'merge_failed' });
  expect(w.git('rev-list', '--count', 'main')).toBe('1');
});

test('via = "pr" pushes the branch and opens one pull request, even across a crash', async () => {
  const w = world({ ...MERGING, merge: { via: 'pr' } });
  w.git('clone', '--quiet', '--bare', '.', '../remote.git');
  w.git('remote', 'add', 'origin', '../remote.git');
  const url = 'https://example.invalid/pull/1';
  const gh = `#!/bin/sh
    case $2 in
      list) if [ -e "$OUT/body" ]; then echo '[{"url": "${url}"}]'; else echo '[]'; fi ;;
      create) kill -9 $PPID; echo "$@" >>"$OUT/created"; sleep 1; cp "\${10}" "$OUT/body"; echo ${url} ;;
    esac`;
  w.write({ gh }, join(w.root, 'bin'));
  const task = await w.run('t', undefined, '--merge');
  expect(task).toMatchObject({
    state: 'done',
    pull_request: url,
    commit: w.git('-C', '../remote.git', 'rev-parse', 'heeler/t'),
  });
  expect(w.lines('created')).toEqual([
    expect.stringContaining('pr create --head heeler/t --base main --title do t --body-file '),
  ]);
  expect(w.read('body')).toMatch(/^# t: do t[\s\S]*done, PASS/);
  expect(w.git('rev-list', '--count', 'main')).toBe('1');
});

test('a commit that the user has taken off the target does not come back, through a conflict either', async () => {
  const w = world(MERGING);
  w.commit({ 'secret.txt': 'oops' });
  await w.add('clean', `gate go; ${WORK}`, '--merge');
  await w.add('clash', byAttempt('gate go; echo agent >README.md', 'echo both >README.md'), '--merge');
  await expect.poll(() => w.lines('starts')).toHaveLength(2);
  w.git('reset', '--quiet', '--hard', 'HEAD~1');
  w.commit({ 'README.md': 'user' });
  w.open('go');
  expect((await w.heeler('wait')).status).toBe(0);
  expect([w.filesIn('main'), w.git('show', 'main:README.md')]).toEqual([['README.md', 'clean.txt'], 'both']);
  expect(w.git('log', '--oneline', 'main', '--', 'secret.txt')).toBe('');
});

test("a fast-forward that was cut short is finished, and is not taken for the user's edits", async () => {
  const w = world(MERGING, { files: { 'README.md': 'hello', doomed: '' } });
  await w.run('t', 'echo new >README.md; rm doomed; touch a b', '--check', 'true');
  w.write({ 'README.md': 'new\n', a: '' });
  rmSync(join(w.repo, 'doomed'));
  expect(await w.json('merge', 't')).toMatchObject({ state: 'done', merged_commit: w.git('rev-parse', 'main') });
  expect([w.git('status', '--porcelain'), w.filesIn('main')]).toEqual(['', ['README.md', 'a', 'b']]);
});

test("markers of the agent's own making, and a resolution that drops the other side's test, need review", async () => {
  const w = world(MERGING, { files: { 'a.test.js': '' } });
  expect(
    await w.run('own', `printf '<<<<<<< HEAD\\na\\n=======\\nb\\n>>>>>>> feature\\n' >notes`, '--merge'),
  ).toMatchObject({ reason: 'needs_review' });
  await w.add('t', `gate go; echo "test('mine', run)" >a.test.js`, '--merge');
  await expect.poll(() => w.lines('starts')).toContain('t.1');
  w.commit({ 'a.test.js': "test('theirs', run)\n" });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({
    reason: 'needs_review',
    detail: expect.stringContaining('dropped a test of the other side'),
  });
});

test('merge refuses a branch with commits made by hand, and takes up work that failed in the queue without its agent', async () => {
  const w = world({ gate: { checks: checks('test ! -f broken') } });
  for (const id of ['moved', 't']) await w.run(id);
  w.git('branch', '--force', 'heeler/moved', 'heeler/t');
  expect(await w.heeler('merge', 'moved')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('has not checked'),
  });

  w.commit({ broken: '' });
  expect(await w.json('merge', 't')).toMatchObject({ reason: 'base_failing' });
  w.git('revert', '--no-edit', 'HEAD');
  expect(await w.json('merge', 't')).toMatchObject({
    overall: 'PASS',
    attempts: [{}],
    merged_commit: w.git('rev-parse', 'main'),
  });
  await expect.poll(() => w.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('what a merge that was cut short left in its leased worktree does not block the next', async () => {
  const w = world({ ...MERGING, setup: 'true' });
  for (const id of ['a', 'b']) await w.run(id);
  w.commit({ meanwhile: '' });
  await w.heeler('merge', 'a');
  for (const name of readdirSync(join(w.home, 'pool')))
    w.write({ 'b.txt': 'half written' }, join(w.home, 'worktrees', name));
  expect(await w.json('merge', 'b')).toMatchObject({ state: 'done', merged_commit: w.git('rev-parse', 'main') });
});
