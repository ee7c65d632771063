import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byAttempt, WORK } from '../support/fixtures.ts';
import { gitWorld, HOLD, held, keptAt, notice, sh } from '../support/shell.ts';

const MERGE = ['--merge', '--check', 'true'];
const commit = (file: string) => `echo ${file} >${file}; git add -A; git commit -qm ${file}`;

test("an agent's stashes, other branches and detached commits are kept and named", async () => {
  const w = gitWorld();
  const script = `for n in 1 2; do echo $n >README.md; git stash -q; done
    git switch -qc side; ${commit('side')}; git switch -q --detach main; ${commit('loose')}; git switch -q heeler/t; ${WORK}`;
  const task = await w.run('t', script, ...MERGE);
  expect(w.filesIn('main')).toEqual(['README.md', 't.txt']);
  expect(w.filesIn(keptAt(task, /the branch side/))).toContain('side');
  expect(w.filesIn(keptAt(task, /on no branch/))).toContain('loose');
  const stashes = task.leftovers.filter(({ what }) => what === 'a stash').map(({ kept_at }) => kept_at);
  expect(stashes.map((ref) => w.git('show', `${ref}:README.md`)).sort()).toEqual(['1', '2']);
  for (const text of [await notice(w), (await w.heeler('report', 't')).stdout, (await w.heeler('show', 't')).stdout])
    expect(text).toContain(stashes[0]);
});

test('a rebase that is left half way is kept, and the branch has all its commits', async () => {
  const w = gitWorld();
  const halfWay = `${commit('one')}; ${commit('two')}
    GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi main; echo half >one; kill -9 $$`;
  const task = await w.run('t', byAttempt(halfWay, 'git status >"$OUT/status"'), ...MERGE);
  expect(w.filesIn('main')).toEqual(['README.md', 'one', 'two']);
  expect(w.git('show', `${keptAt(task, /rebase/)}:one`)).toBe('half');
  expect(w.read('status')).toMatch(/^On branch heeler\/t\nnothing to commit/);
});

test('commits on no branch are kept when their rebase is left half way', async () => {
  const w = gitWorld();
  const script = `${WORK}git add -A; git commit -qm own; git switch -q --detach; ${commit('one')}; ${commit('two')}
    GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi main`;
  const task = await w.run('t', byAttempt(script, 'true'));
  expect(w.filesIn(keptAt(task, /being rebased/))).toEqual(['README.md', 'one', 't.txt', 'two']);
});

test('what a person commits and edits during the checks is kept, and is not merged', async () => {
  const w = gitWorld();
  await w.add('t', undefined, '--merge', '--check', HOLD);
  await held(w);
  sh(w, `${commit('fix')}; echo note >>README.md; echo loose >loose`, (await w.show('t')).worktree);
  w.open('go');
  const kept = keptAt(await w.ended('t'), /after the checks/);
  expect([w.filesIn(kept), w.git('show', `${kept}:README.md`)]).toEqual([
    ['README.md', 'fix', 'loose', 't.txt'],
    'hello\nnote',
  ]);
  expect(w.filesIn('main')).toEqual(['README.md', 't.txt']);
});

test('a check that leaves another branch checked out harms neither that branch nor the next attempt', async () => {
  const w = gitWorld({ confine: false });
  const before = sh(w, `git switch -qc release; ${commit('release')}; git switch -q main; git rev-parse release`);
  const task = await w.run('t', undefined, '--check', '[ $HEELER_ATTEMPT = 2 ] || { git switch -q release; false; }');
  expect([task.overall, task.changed_files, task.leftovers]).toEqual(['PASS', ['t.txt'], []]);
  expect(w.git('rev-parse', 'release')).toBe(before);
});

test('a fix made by hand after a failed set-up is where the retry starts', async () => {
  const w = gitWorld({ setup: 'test -f deps' });
  const { worktree } = await w.run('t');
  sh(w, `${commit('deps')}; echo loose >loose`, worktree);
  await w.heeler('retry', 't');
  expect(await w.ended('t')).toMatchObject({ state: 'done', changed_files: ['deps', 'loose', 't.txt'] });
});

test('cancel keeps and names an edit that was made before any attempt', async () => {
  const w = gitWorld({ setup: 'false' });
  sh(w, 'echo mine >mine', (await w.run('t')).worktree);
  const { stdout } = await w.heeler('cancel', 't');
  const kept = keptAt(await w.show('t'), /mine/);
  expect([stdout, w.git('show', `${kept}:mine`)]).toEqual([expect.stringContaining(kept), 'mine']);
});

test('ignored files are named before they go, but not caches or what the set-up made', async () => {
  const w = gitWorld({ setup: 'mkdir deps; touch deps/a' }, { files: { '.gitignore': 'lib/\ndeps/\n__pycache__/\n' } });
  const task = await w.run(
    't',
    `mkdir -p src/lib __pycache__; touch src/lib/util.js src/main.js __pycache__/a`,
    ...MERGE,
  );
  expect(task.leftovers).toEqual([{ what: 'src/lib/', kept_at: null }]);
  expect(await notice(w)).toMatch(/Deleted.*src\/lib\//);
});

test("the usual output of a set-up and a check is not named, but an agent's file in such a folder is", async () => {
  const w = gitWorld({ setup: 'mkdir -p dist; echo 1 >dist/a' });
  w.commit({ '.gitignore': 'dist\ncoverage\nbuild\n*.log\n' });
  const check = ['--check', 'mkdir coverage; echo 2 | tee dist/a coverage/a check.log'];
  const deleted = async (id, script) => (await w.run(id, script, ...check)).leftovers.map(({ what }) => what).sort();
  expect(await deleted('a', WORK)).toEqual(['check.log']);
  expect(await deleted('b', `mkdir build; touch build/mine dist/mine; ${WORK}`)).toEqual([
    'build/',
    'check.log',
    'dist/',
  ]);
});

test("a person's commits on the branch are taken in, and their checkout of it is left alone", async () => {
  const w = gitWorld();
  await w.run('t', byAttempt(`${WORK}heeler blocked why`, 'cp answer seen'));
  const mine = sh(w, `git switch -q heeler/t; ${commit('answer')}; echo draft >>answer; git rev-parse HEAD`);
  await w.heeler('retry', 't');
  const task = await w.ended('t');
  expect(task.changed_files).toEqual(['answer', 'seen', 't.txt']);
  expect([w.git('rev-parse', 'HEAD'), w.git('status', '--porcelain')]).toEqual([mine, 'M answer']);
  expect(w.git('rev-parse', keptAt(task, /is checked out in/))).toBe(task.commit);

  sh(w, 'git switch -qf main');
  await w.heeler('retry', 't');
  expect((await w.ended('t')).commit).toBe(task.commit);
  expect(w.git('rev-parse', 'heeler/t')).toBe(task.commit);
});

test("a person's commit on the branch during the checks is named, and stays", async () => {
  const w = gitWorld();
  await w.add('t', undefined, '--merge', '--check', HOLD);
  await held(w);
  sh(w, `git switch -q heeler/t; ${commit('late')}; git switch -q main`);
  w.open('go');
  expect(w.filesIn(keptAt(await w.ended('t'), /not merged/))).toContain('late');
});

test('a long inbox still shows what was kept and deleted', async () => {
  const w = gitWorld({}, { files: { '.gitignore': '*.log' } });
  w.script('a', `touch notes.log; ${WORK}git stash -qu; ${WORK}`);
  await w.plan(
    'run',
    [...'abcd'].map((id) => ({ id, prompt: id })),
  );
  expect((await w.heeler('inbox')).stdout).toMatch(/a done .*\n +Kept at .*a stash\n +Deleted .*notes\.log\n/);
});

test('a commit that a person takes off the branch does not come back', async () => {
  const w = gitWorld();
  await w.run('t', byAttempt(`${commit('good')}; ${commit('bad')}; heeler blocked why`, WORK));
  w.git('branch', '--force', 'heeler/t', 'heeler/t~');
  await w.heeler('retry', 't');
  expect((await w.ended('t')).changed_files).toEqual(['good', 't.txt']);
});

test.each([
  ['deleted', 'rm -rf .git', false],
  ['replaced', 'rm -rf .git; git init -q', true],
  ['broken', `${commit('b')}; echo '[' >>.git/config; rm b`, true],
])('the files are saved though the git directory was %s', async (_, script, isKept) => {
  const w = gitWorld();
  const task = await w.run('t', `${script}; ${WORK}`, '--check', 'git diff --quiet HEAD');
  expect([task.overall, task.changed_files]).toEqual(['PASS', ['t.txt']]);
  expect(task.leftovers.map(({ kept_at }) => existsSync(join(kept_at, 'HEAD')))).toEqual(isKept ? [true] : []);
});

test("the work survives the user's prune of its base and of the branches that it was shown", async () => {
  const w = gitWorld();
  sh(w, `git switch -qc old; ${commit('old')}; git switch -q main; ${commit('doomed')}`);
  await w.add('t', `${commit('one')}; ${HOLD}; ${commit('two')}; ${WORK}`, ...MERGE);
  await held(w);
  sh(w, 'git branch -qD old; git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now');
  w.open('go');
  expect([(await w.ended('t')).overall, w.filesIn('main')]).toEqual(['PASS', ['README.md', 'one', 't.txt', 'two']]);
});

test('a repository that has moved gets a clear line, and the work goes on once it is back', async () => {
  const w = gitWorld({ confine: false });
  await w.add('t', byAttempt(`echo hours >work; ${HOLD}`, WORK));
  await held(w);
  renameSync(w.repo, `${w.repo}-moved`);
  w.open('go');
  const { stdout } = await w.start(['wait', 't', '--json'], { cwd: '/' }).outcome;
  expect(JSON.parse(stdout)).toMatchObject([
    { reason: 'error', detail: expect.stringContaining(`the repository is no longer at ${w.repo}`) },
  ]);
  expect(await w.start(['retry', 't'], { cwd: `${w.repo}-moved` }).outcome).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`the repository is no longer at ${w.repo}`),
  });
  renameSync(`${w.repo}-moved`, w.repo);
  await w.heeler('retry', 't');
  expect((await w.ended('t')).changed_files).toEqual(['t.txt', 'work']);
});

test('a worktree whose history the repository has lost is kept whole', async () => {
  const w = gitWorld({ confine: false });
  sh(w, `git clone -q --no-local . ../fresh; ${commit('unpushed')}`);
  await w.add('t', byAttempt(`echo hours >work; ${HOLD}`, WORK));
  await held(w);
  sh(w, 'rm -rf repo; mv fresh repo', w.root);
  w.open('go');
  expect((await w.ended('t')).reason).toBe('error');
  await w.heeler('retry', 't');
  const task = await w.ended('t');
  expect([task.state, readFileSync(join(keptAt(task, /whole worktree/), 'work'), 'utf8')]).toEqual(['done', 'hours\n']);
});
