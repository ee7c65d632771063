import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canMount, fill, mountSmall } from '../support/disks.ts';
import { byAttempt, WORK } from '../support/fixtures.ts';
import { gitWorld, HOLD, held, sh } from '../support/shell.ts';

const MERGE = ['--merge', '--check', 'true'];
const blocked = (w, detail: string) =>
  expect.poll(() => w.show('t')).toMatchObject({ reason: 'blocked', detail: expect.stringContaining(detail) });

/** Has the user run a command at the moment when heeler runs a git command that holds this word. */
function interfere(w, word: string, command: string) {
  const script = `#!/bin/sh
    case " $* " in *" ${word} "*) if rm "$OUT/armed" 2>/dev/null; then (cd '${w.repo}'; env -i HOME="$HOME" PATH=/usr/bin:/bin sh -c '${command}' >"$OUT/user" 2>&1; echo $? >"$OUT/status"); fi;; esac
    exec /usr/bin/git "$@"`;
  w.write({ git: script }, join(w.root, 'bin'));
  return ['--merge', '--check', 'touch "$OUT/armed"'];
}

test.each(['status', 'heeler merge'])(
  'a user who switches branch at "%s" keeps that branch as it was',
  async (word) => {
    const w = gitWorld();
    const task = await w.run('t', undefined, ...interfere(w, word, 'git switch -qc feature'));
    expect([w.lines('status'), task.merged_commit]).toEqual([['0'], w.git('rev-parse', 'main')]);
    expect([w.filesIn('feature'), sh(w, 'git branch --show-current; git status --porcelain; ls')]).toEqual([
      ['README.md'],
      'feature\nREADME.md',
    ]);
  },
);

test('a user whose switch to the target has read its old tip gets its new files', async () => {
  const w = gitWorld();
  w.git('switch', '--quiet', '--create', 'feature');
  // The hook asks where the branch is checked out just before git moves it.
  const racing = `#!/bin/sh
    [ "$1 $2" = 'for-each-ref --format=%(worktreepath)' ] && rm "$OUT/armed" 2>/dev/null || exec /usr/bin/git "$@"
    /usr/bin/git "$@"; cd '${w.repo}'; env -i HOME="$HOME" /usr/bin/git switch -q main`;
  w.write({ git: racing }, join(w.root, 'bin'));
  w.env.GIT_EXEC_PATH = join(w.root, 'bin');
  await w.run('t', undefined, '--target', 'main', '--merge', '--check', 'touch "$OUT/armed"');
  expect(sh(w, 'git branch --show-current; git status --porcelain; ls')).toBe('main\nREADME.md\nt.txt');
});

test('a user who switches to the target at the last moment gets its new files', async () => {
  const w = gitWorld();
  w.git('switch', '--quiet', '--create', 'feature');
  await w.run('t', undefined, '--target', 'main', ...interfere(w, 'heeler merge', 'git switch -q main'));
  expect(sh(w, 'git branch --show-current; git status --porcelain; ls')).toBe('main\nREADME.md\nt.txt');
});

test('a user who starts a branch while the files are written gets none of the work on it', async () => {
  const w = gitWorld({}, { files: { '.gitattributes': 't.txt filter=user\n' } });
  const user = 'env -i PATH="$PATH" git -c core.filesRefLockTimeout=9000 switch -qc topic';
  const waitForBranch = 'until [ -e .git/refs/heads/topic ]; do sleep 0.01; done';
  const smudge = `if [ "$PWD" = '${w.repo}' ]; then ${user} >/dev/null 2>&1 </dev/null & ${waitForBranch}; fi; cat`;
  w.git('config', 'filter.user.smudge', smudge);
  expect((await w.run('t', undefined, ...MERGE)).merged_commit).toBe(w.git('rev-parse', 'main'));
  expect(sh(w, 'git branch --show-current; git status --porcelain; ls')).toBe('topic');
});

test('a commit at the last moment stays, and the work is merged on top of it', async () => {
  const w = gitWorld();
  await w.run('t', undefined, ...interfere(w, 'heeler merge', 'touch mine; git add mine; git commit -qm mine'));
  expect([w.filesIn('main'), w.git('status', '--porcelain')]).toEqual([['README.md', 'mine', 't.txt'], '']);
});

test('an edit at the last moment is not overwritten', async () => {
  const w = gitWorld();
  await w.add('t', 'echo agent >README.md; touch new', ...interfere(w, 'heeler merge', 'echo mine >README.md'));
  await blocked(w, 'README.md');
  expect(sh(w, 'cat README.md; git status --porcelain')).toBe('mine\n M README.md');
});

/** The user runs a command while git writes that file into their checkout. */
function whileWriting(file: string, command: string) {
  const files = { a: 'old\n', z: 'old\n', "it's/한": 'old\n', '.gitattributes': `${file} filter=user\n` };
  const w = gitWorld({}, { files });
  w.git('config', 'filter.user.smudge', `[ "$PWD" = '${w.repo}' ] && mkdir "$OUT/ran" && (${command}); cat`);
  return w;
}
const REWRITE = 'echo new | tee a b z; rm -r it*';

test.each([
  ['in place', 'echo mine >z'],
  ['by a rename', 'echo mine >draft; mv draft z'],
])('a file that is saved %s after git has found it unchanged is kept', async (_, save) => {
  const w = whileWriting('b', save);
  expect((await w.run('t', REWRITE, ...MERGE)).merged_commit).toBe(w.git('rev-parse', 'main'));
  expect(sh(w, 'ls; cat a z; git status --porcelain')).toBe('a\nb\nz\nnew\nmine\n M z');
});

test('a file that is saved just before git writes it stops the merge, which puts the others back', async () => {
  const w = whileWriting('a', 'echo mine >z');
  await w.add('t', REWRITE, ...MERGE);
  await blocked(w, 'to z.');
  expect(sh(w, 'cat a it*/* z; git status --porcelain')).toBe('old\nold\nmine\n M z');
});

test('a folder can become a link, and the link a folder again', async () => {
  const w = gitWorld({}, { files: { 'real/both': '1\n', 'a/both': '2\n', 'a/own': '3\n' } });
  await w.run('there', 'rm -r a; ln -s real a', ...MERGE);
  expect(sh(w, 'git ls-files; readlink a; git status --porcelain')).toBe('a\nreal/both\nreal');
  await w.run('back', 'rm a; mkdir a; echo 4 >a/both', ...MERGE);
  expect(sh(w, 'git ls-files; cat a/both real/both; git status --porcelain')).toBe('a/both\nreal/both\n4\n1');
});

test("a merge waits for the user's own unfinished merge", async () => {
  const w = gitWorld();
  sh(
    w,
    'git switch -qc side; touch side; git add -A; git commit -qm side; git switch -q main; git merge --no-ff --no-commit side',
  );
  await w.add('t', undefined, ...MERGE);
  await blocked(w, 'a merge is under way');
  sh(w, 'git commit -q --no-edit');
  await w.ended('t');
  expect(w.filesIn('main')).toEqual(['README.md', 'side', 't.txt']);
});

test('a checkout that git cannot finish is put back, and can be merged later', async () => {
  const w = gitWorld({}, { files: { a: 'old\n', z: 'old\n', '.gitattributes': 'z filter=flaky\n' } });
  const smudge = `if [ "$PWD" = '${w.repo}' ] && [ ! -e "$OUT/go" ]; then sed /new/Q1; else cat; fi`;
  for (const [key, value] of Object.entries({ smudge, clean: 'cat', required: 'true' }))
    w.git('config', `filter.flaky.${key}`, value);
  const task = await w.run('t', 'echo new >a; echo new >b; echo new >z', ...MERGE);
  expect(task).toMatchObject({ reason: 'merge_failed', detail: expect.stringContaining('smudge filter') });
  expect(sh(w, 'cat a z; git status --porcelain')).toBe('old\nold');
  w.open('go');
  await w.heeler('merge', 't');
  expect(sh(w, 'cat a b z; git status --porcelain')).toBe('new\nnew\nnew');
});

test.skipIf(!canMount)("with the repository's disk full, a save and a merge wait, and nothing is lost", async () => {
  const w = gitWorld({}, { files: { big: 'old\n' } });
  renameSync(w.repo, `${w.repo}-copy`);
  mountSmall(w.repo, '8m');
  sh(w, 'cp -a repo-copy/. repo', w.root);
  const script = `seq 400000 >big; ${HOLD}`;
  await w.add('t', script, '--merge', '--check', 'touch "$OUT/checking"; until [ -e "$OUT/on" ]; do sleep 0.05; done');
  await held(w);
  let filler = fill(w.repo, 0);
  w.open('go');
  await blocked(w, 'No space left');
  rmSync(filler);

  await expect.poll(() => sh(w, 'ls "$OUT"')).toContain('checking');
  filler = fill(w.repo, 500_000);
  writeFileSync(join(w.out, 'on'), '');
  await blocked(w, 'is full');
  expect(readFileSync(join(w.repo, 'big'), 'utf8')).toBe('old\n');
  rmSync(filler);
  expect([(await w.ended('t')).state, sh(w, 'tail -1 big; git status --porcelain')]).toEqual(['done', '400000']);
});

test.each([
  ['before its follower starts', 'parent'],
  ['while its follower works', 'child'],
])('a commit that is removed %s does not come back through the chain', async (_, holder) => {
  const w = gitWorld();
  w.commit({ oops: '' });
  w.script(holder, `${WORK}${HOLD}`);
  await w.add('parent', undefined, '--check', 'true');
  await w.add('child', undefined, '--after', 'parent', ...MERGE);
  await held(w);
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.open('go');
  await w.ended('child');
  expect([w.filesIn('main'), w.git('log', '--oneline', 'main', '--', 'oops')]).toEqual([
    ['README.md', 'child.txt', 'parent.txt'],
    '',
  ]);
});

test('a merge that the user has undone does not come back with a follower, early or late', async () => {
  const w = gitWorld();
  await w.run('parent', undefined, '--check', 'true');
  await w.add('early', `${WORK}${HOLD}`, '--after', 'parent', ...MERGE);
  await held(w);
  await w.heeler('merge', 'parent');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.run('late', undefined, '--after', 'parent', ...MERGE);
  w.open('go');
  await w.ended('early');
  expect(w.filesIn('main')).toEqual(['README.md', 'early.txt', 'late.txt']);
});

test('a parent that landed as a copy, and was then removed, does not come back with its follower', async () => {
  const w = gitWorld();
  w.commit({ oops: '' });
  await w.run('parent', undefined, '--check', 'true');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.add('child', `${WORK}${HOLD}`, '--after', 'parent', '--check', 'true');
  await held(w);
  await w.heeler('merge', 'parent');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.open('go');
  await w.ended('child');
  await w.heeler('merge', 'child');
  expect(w.filesIn('main')).toEqual(['README.md', 'child.txt']);
});

test('a parent that landed as a copy of a copy, and was then removed, does not come back with its follower', async () => {
  const w = gitWorld();
  w.commit({ oops: '' });
  const script = byAttempt(`${WORK}echo agent >README.md`, 'echo both >README.md; gate resolved');
  await w.run('parent', script, '--check', 'true');
  await w.add('child', `${WORK}${HOLD}`, '--after', 'parent', '--check', 'true');
  await held(w);
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.commit({ 'README.md': 'user' });
  w.commit({ again: '' });
  const merging = w.start(['merge', 'parent']);
  await expect.poll(() => w.lines('starts')).toContain('parent.2');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.open('resolved');
  await merging.outcome;
  await w.ended('parent');
  expect(w.filesIn('main')).toEqual(['README.md', 'parent.txt']);
  w.git('reset', '--quiet', '--hard', 'HEAD~2');
  w.open('go');
  await w.ended('child');
  await w.heeler('merge', 'child');
  expect(w.filesIn('main')).toEqual(['README.md', 'child.txt']);
});

test.each([
  ['cleanly', WORK],
  ['with a conflict', `${WORK}echo agent >README.md`],
])('a parent that is removed stays out, though its follower was moved to a rewritten target %s', async (_, script) => {
  const w = gitWorld();
  w.commit({ oops: '' });
  await w.run('parent', undefined, '--check', 'true');
  await w.run('child', script, '--after', 'parent', '--check', 'true');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.commit({ 'README.md': 'user' });
  await w.add('last', `${WORK}echo both >README.md; git add -A; ${HOLD}`, '--after', 'child', '--check', 'true');
  await held(w);
  await w.heeler('merge', 'parent');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.open('go');
  await w.ended('last');
  await w.heeler('merge', 'last');
  expect(w.filesIn('main')).toEqual(['README.md', 'child.txt', 'last.txt']);
  expect(w.git('log', '--oneline', 'main', '--', 'oops', 'parent.txt')).toBe('');
});

test("a parent that is removed takes no other parent's work with it", async () => {
  const w = gitWorld();
  w.commit({ oops: '' });
  await w.run('one', undefined, '--check', 'true');
  await w.run('two', undefined, '--check', 'true');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.run('child', undefined, '--after', 'one', '--after', 'two', '--check', 'true');
  await w.heeler('merge', 'two');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.heeler('merge', 'child');
  expect(w.filesIn('main')).toEqual(['README.md', 'child.txt', 'one.txt']);
});

test("an agent that amends the copy of its parent's commit keeps its work when the parent is removed", async () => {
  const w = gitWorld();
  w.commit({ oops: '' });
  await w.run('parent', undefined, '--check', 'true');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.run('child', `${WORK}git add -A; git commit -q --amend --no-edit`, '--after', 'parent', '--check', 'true');
  await w.heeler('merge', 'parent');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.heeler('merge', 'child');
  expect(w.filesIn('main')).toEqual(['README.md', 'child.txt']);
});

test("a task's own work that is removed after its merge was ordered comes back only on a new order", async () => {
  const w = gitWorld({ merge: { style: 'merge' } });
  await w.run('t', byAttempt(WORK, `touch more; ${HOLD}`), '--check', 'true');
  await w.run('child', undefined, '--after', 't', ...MERGE);
  await w.heeler('retry', 't');
  await held(w);
  await w.heeler('merge', 't');
  w.git('reset', '--quiet', '--hard', 'HEAD~2');
  const removedAt = Date.now();
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ reason: 'merge_failed', detail: expect.stringContaining('removed') });
  expect(w.filesIn('main')).toEqual(['README.md']);
  // The reflog counts whole seconds.
  await expect.poll(() => Date.now() - removedAt).toBeGreaterThan(1_000);
  await w.heeler('merge', 't');
  expect(w.filesIn('main')).toEqual(['README.md', 'more', 't.txt']);
});

test('a removed commit does not come back through an agent that has amended it', async () => {
  const w = gitWorld();
  w.commit({ oops: '' });
  await w.add('t', `${WORK}git add -A; git commit -q --amend --no-edit; ${HOLD}`, ...MERGE);
  await held(w);
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.open('go');
  expect([(await w.ended('t')).changed_files, w.filesIn('main')]).toEqual([['t.txt'], ['README.md', 't.txt']]);
});

test("a removed commit does not come back with a person's commit on the task's outdated branch", async () => {
  const w = gitWorld();
  w.commit({ oops: '' });
  await w.add('t', byAttempt('echo agent >README.md; gate first', `echo both >README.md; ${HOLD}`), ...MERGE);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  w.commit({ 'README.md': 'user' });
  w.open('first');
  await held(w);
  sh(w, 'git switch -q heeler/t; touch mine; git add -A; git commit -qm mine; git switch -q main');
  w.open('go');
  await w.ended('t');
  expect([w.filesIn('main'), w.git('show', 'main:README.md')]).toEqual([['README.md', 'mine'], 'both']);
});

test('a task that waits to be merged has landed once its follower has', async () => {
  const w = gitWorld();
  await w.run('parent', undefined, '--check', 'true');
  await w.add('child', undefined, '--after', 'parent', '--merge', '--check', `case $PWD in *warm+*) ${HOLD};; esac`);
  await held(w);
  const merging = w.start(['merge', 'parent', '--json']);
  await expect.poll(async () => (await w.show('parent')).state).toBe('merging');
  w.open('go');
  expect(JSON.parse((await merging.outcome).stdout).merged_commit).toBe(w.git('rev-parse', 'main~'));
  const mergedAt = async (id: string) => (await w.show(id)).history.find(({ text }) => text.startsWith('merged')).at;
  expect(await mergedAt('parent')).toBe(await mergedAt('child'));
});

test('a chain lands only if the checks of all its tasks pass on the result', async () => {
  const w = gitWorld({ gate: { max_failures: 1 } });
  await w.run('bad', undefined, '--check', 'test ! -f bad.txt');
  await w.heeler('accept', 'bad');
  await w.run('middle', undefined, '--after', 'bad');
  expect(await w.run('last', undefined, '--after', 'middle', ...MERGE)).toMatchObject({
    state: 'escalated',
    checks: [{ name: 'test ! -f bad.txt', status: 'failed' }, {}],
  });
  expect((await w.run('fix', `rm bad.txt; ${WORK}`, '--after', 'middle', ...MERGE)).overall).toBe('PASS');
  expect(w.filesIn('main')).toEqual(['README.md', 'fix.txt', 'middle.txt']);
});

test('a read-only task hands on what it was given, and nothing of its own', async () => {
  const w = gitWorld();
  await w.run('first');
  await w.run('look', `${WORK}echo answer`, '--after', 'first', '--read-only');
  await w.run('last', undefined, '--after', 'look', ...MERGE);
  expect(w.filesIn('main')).toEqual(['README.md', 'first.txt', 'last.txt']);
});

test.each([
  ['cleanly', WORK, 1],
  ['through its agent', byAttempt('echo agent >README.md', 'echo both >README.md'), 2],
])('a pull request leaves a removed commit behind, %s', async (_, script, attempts) => {
  const w = gitWorld({ merge: { via: 'pr' } });
  sh(w, 'git clone -q --bare . ../remote.git; git remote add origin ../remote.git');
  w.write({ gh: '#!/bin/sh\n[ $2 = list ] && echo [] || echo https://example.invalid/1' }, join(w.root, 'bin'));
  w.commit({ oops: '', 'README.md': 'changed\n' });
  w.git('push', '--quiet', 'origin', 'main');
  await w.add('t', `${script}\n${HOLD}`, '--merge', '--check', 'ls >"$OUT/checked"');
  await held(w);
  w.git('push', '--quiet', '--force', 'origin', 'HEAD~:main');
  w.open('go');
  const task = await w.ended('t');
  expect([task.overall, task.attempts.length]).toEqual(['PASS', attempts]);
  expect(sh(w, 'git -C ../remote.git log --all --name-only; cat "$OUT/checked"')).not.toContain('oops');
  expect(sh(w, 'git -C ../remote.git rev-parse heeler/t')).toBe(task.commit);
});

test('a merge that the user has undone does not come back with a retry, though its branch is still there', async () => {
  const w = gitWorld({ gate: { checks: [{ run: 'true' }] } });
  await w.run('t', 'touch "work-$HEELER_ATTEMPT"');
  w.git('switch', '--quiet', 'heeler/t');
  await w.heeler('merge', 't');
  w.commit({ 'by-hand': '' });
  w.git('switch', '--quiet', 'main');
  w.git('reset', '--quiet', '--hard', 'HEAD~');
  await w.heeler('retry', 't');
  await w.ended('t');
  expect(w.filesIn('main')).toEqual(['README.md', 'by-hand', 'work-2']);
});
