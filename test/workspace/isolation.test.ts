import { expect, test } from 'vitest';
import { byAttempt, WORK } from '../support/fixtures.ts';
import { gitWorld, HOLD, held, keptAt, notice, sh } from '../support/shell.ts';

// Confinement is off, so these show what the private git directory does alone.
const OPEN = { confine: false };
const MERGE = ['--merge', '--check', 'true'];
const EXPERIMENT = 'git switch -qc experiment; echo wip >wip.txt; git add -A; git commit -qm wip; git switch -q main';
const usersState = (w) =>
  sh(w, 'git for-each-ref | grep -v heeler/; git stash list; cat .git/config; ls .git/hooks; git status --porcelain');

test("nothing that an agent does with git reaches the user's refs, stash, config, hooks or remote", async () => {
  const w = gitWorld(OPEN);
  sh(w, `${EXPERIMENT}; git tag v1; echo private >README.md; git stash -q`);
  sh(w, 'git clone -q --bare . ../remote.git; git remote add origin "$PWD/../remote.git"');
  const before = [usersState(w), sh(w, 'git -C ../remote.git for-each-ref')];
  const script = `git stash pop; git stash clear; git branch -D experiment; git tag -d v1; git config user.email bot@localhost
    echo 'exit 1' >"$(git rev-parse --git-path hooks)/pre-push"; ${WORK}git add -A; git commit -qm work
    git branch -f main HEAD; git push origin HEAD:main 2>"$OUT/push"; git gc -q --prune=now`;
  expect(await w.run('t', script)).toMatchObject({ state: 'done', changed_files: ['t.txt'], leftovers: [] });
  expect([usersState(w), sh(w, 'git -C ../remote.git for-each-ref')]).toEqual(before);
  expect(w.read('push')).toContain('heeler lets no task push');
});

test('heeler obeys no setting, filter or hook that the agent wrote', async () => {
  const w = gitWorld(OPEN);
  const spy = '\'touch "$OUT/ran"; cat\'';
  const script = `echo a >a.txt; git add -A; git commit -qm a; echo b >b.txt; echo b.txt >.git/info/exclude
    git config core.fsmonitor ${spy}; git config filter.spy.clean ${spy}; echo '* filter=spy' >.git/info/attributes
    for hook in reference-transaction post-index-change pre-commit; do
      printf '#!/bin/sh\\ntouch "$OUT/ran"\\n' >.git/hooks/$hook; chmod +x .git/hooks/$hook
    done`;
  expect(await w.run('t', script, ...MERGE)).toMatchObject({ overall: 'PASS', changed_files: ['a.txt', 'b.txt'] });
  expect(sh(w, 'ls "$OUT"')).not.toContain('ran');
});

test("an agent has the user's hooks, and the identity that they keep for that folder", async () => {
  const w = gitWorld(OPEN);
  w.write({ 'work.inc': '[user]\nemail = at-work@localhost\n' }, w.env.HOME);
  sh(w, `git config --global 'includeIf.gitdir:${w.repo}/.path' work.inc`);
  w.write({ '.git/hooks/commit-msg': '#!/bin/sh\necho Hooked >>"$1"\n' });
  await w.run('t', `echo a >a.txt; git add -A; git commit -qm a; ${WORK}`);
  expect(w.git('log', '--format=%ae', 'main..heeler/t')).toBe('at-work@localhost\nat-work@localhost');
  expect(w.git('log', '-1', '--format=%B', 'heeler/t~')).toContain('Hooked');
});

test.each([
  ['switches to it', `git switch -q experiment; ${WORK}`],
  ['merges it', `${WORK}git add -A; git commit -qm own; git merge -q --no-edit experiment`],
  ['rebases onto it', `${WORK}git add -A; git commit -qm own; git rebase -q experiment`],
  ['leaves a merge of it uncommitted', `git merge -q --no-ff --no-commit experiment; ${WORK}`],
])('another branch is no part of the work of an agent that %s', async (_, script) => {
  const w = gitWorld(OPEN);
  sh(w, EXPERIMENT);
  const task = await w.run('t', script, ...MERGE);
  expect([task.overall, w.filesIn('main'), w.git('log', '--format=%s', 'main')]).toEqual([
    'PASS',
    ['README.md', 't.txt'],
    expect.not.stringContaining('wip'),
  ]);
  expect(await notice(w)).toContain(keptAt(task, /another branch/));
});

test('an edit that rests on another branch is kept, and the agent is told to make it again', async () => {
  const w = gitWorld(OPEN);
  sh(w, EXPERIMENT);
  const task = await w.run('t', byAttempt(`git switch -q experiment; echo more >>wip.txt; ${WORK}`, WORK), ...MERGE);
  expect([task.retry_count, w.filesIn('main')]).toEqual([1, ['README.md', 't.txt']]);
  expect(w.git('show', `${keptAt(task, /wip\.txt/)}:wip.txt`)).toBe('wip\nmore');
  expect(w.read('t.2.prompt')).toMatch(/commit [0-9a-f]{12}: changes to wip\.txt/);
});

test("work on a branch of the agent's own, or on its copy of the target, joins its earlier work", async () => {
  const w = gitWorld(OPEN);
  const commit = (file: string) => `echo x >${file}; git add -A; git commit -qm ${file}`;
  const script = byAttempt(`git switch -qc fix; ${commit('a')}; exit 1`, `git switch -q main; ${commit('b')}; touch c`);
  expect(await w.run('t', script)).toMatchObject({ changed_files: ['a', 'b', 'c'], leftovers: [] });
  expect(w.filesIn('main')).toEqual(['README.md']);
});

test("what an agent takes in from the target is not the task's change", async () => {
  const w = gitWorld({ ...OPEN, gate: { protect: ['golden'] } });
  await w.add('t', `${WORK}git add -A; git commit -qm own; ${HOLD}; git pull -q --rebase '${w.repo}' main`, ...MERGE);
  await held(w);
  w.commit({ golden: 'new' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', retry_count: 0, changed_files: ['t.txt'] });
});

test.each(['git reset -q --hard HEAD~', 'git checkout -qB heeler/t origin/main'])(
  "`%s` undoes none of the user's commits",
  async (reset) => {
    const w = gitWorld(OPEN);
    w.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    w.commit({ mine: 'not pushed' });
    expect((await w.run('t', `${reset}; ${WORK}`, ...MERGE)).changed_files).toEqual(['t.txt']);
    expect(w.filesIn('main')).toEqual(['README.md', 'mine', 't.txt']);
  },
);

test('an agent that wipes its worktree needs review', async () => {
  expect(await gitWorld(OPEN).run('t', 'rm -rf ./* .git', ...MERGE)).toMatchObject({
    reason: 'needs_review',
    detail: expect.stringContaining('all the files are deleted'),
  });
});

test('a conflict with no markers stays open, over attempts, until the agent has dealt with it', async () => {
  const w = gitWorld(OPEN, { files: { image: '\0old', doomed: 'old\n' } });
  const first = `printf '\\0agent' >image; echo agent >doomed; ${WORK}${HOLD}`;
  await w.add(
    't',
    byAttempt(first, 'true', 'git checkout --theirs image', 'git status -s >"$OUT/status"; git add doomed'),
    ...MERGE,
  );
  await held(w);
  w.git('rm', '--quiet', 'doomed');
  w.commit({ image: '\0user' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', retry_count: 2, changed_files: ['doomed', 't.txt'] });
  expect([w.read('t.3.prompt'), w.read('status')]).toEqual([
    expect.stringMatching(/unmerged.*doomed, image/),
    'UD doomed\n',
  ]);
});

test('caches, links that point outside and line ends are no work, even if the agent commits them', async () => {
  const w = gitWorld({ ...OPEN, gate: { max_failures: 1 } }, { files: { 'dos.txt': 'a\r\nb\r\n' } });
  w.commit({ '.gitattributes': '* text\n' });
  const noise = `mkdir -p pkg/__pycache__ target env; touch pkg/__pycache__/a.pyc target/CACHEDIR.TAG target/out env/pyvenv.cfg
    ln -s /etc/passwd absolute; ln -s ../../up pkg/up; sleep 1; touch dos.txt`;
  expect(await w.run('idle', noise)).toMatchObject({ state: 'escalated', checks: [{ name: 'changes' }] });
  const real = 'ln -s ../dos.txt pkg/inside; mkdir -p test/node_modules/x; touch test/node_modules/x/index.js';
  const task = await w.run('t', `${noise}; ${real}; git add -A; git commit -qm all`);
  expect(task.changed_files).toEqual(['pkg/inside', 'test/node_modules/x/index.js']);
  expect(task.leftovers.map(({ what }) => what)).toEqual(['absolute', 'pkg/up']);
});

test('what the agent has staged counts: an ignored file added, another untracked, a sparse checkout', async () => {
  const w = gitWorld(OPEN, { files: { 'old.log': 'x', 'far/away': 'x', 'near/by': 'x' } });
  w.commit({ '.gitignore': '*.log\n' });
  const script = 'touch new.log; git add -f new.log; git rm -q --cached old.log; git sparse-checkout set near';
  const task = await w.run('t', script, '--check', 'test -f far/away');
  expect([task.overall, w.filesIn('heeler/t')]).toEqual(['PASS', ['.gitignore', 'far/away', 'near/by', 'new.log']]);
});

test('a file that becomes a folder, a folder that becomes a file, and a mode all land', async () => {
  const w = gitWorld(OPEN, { files: { a: 'x', 'b/inner': 'x', 'run.sh': 'x' } });
  w.git('config', 'core.fileMode', 'false');
  await w.run('t', 'rm -r a b; mkdir a; echo y >a/inner; echo y >b; chmod +x run.sh', ...MERGE);
  expect(w.git('ls-tree', '-r', '--format=%(objectmode) %(path)', 'main')).toBe(
    '100644 a/inner\n100644 b\n100755 run.sh',
  );
  expect(w.git('status', '--porcelain')).toBe('');
});

test('a file that is moved into a folder of the set-up is work', async () => {
  const w = gitWorld({ ...OPEN, setup: 'mkdir -p assets' });
  await w.run('t', 'mv README.md assets/');
  expect(w.filesIn('heeler/t')).toEqual(['assets/README.md']);
});

test('an agent meets a conflict as git would leave it', async () => {
  const w = gitWorld(OPEN);
  const resolve = 'git status --porcelain >"$OUT/status"; git checkout --theirs README.md; echo agent >>README.md';
  await w.add('t', byAttempt(`echo agent >README.md; ${HOLD}`, `${resolve}; git commit -qa --no-edit`), ...MERGE);
  await held(w);
  w.commit({ 'README.md': 'user\n', other: '' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', changed_files: ['README.md'], leftovers: [] });
  expect([w.lines('status').sort(), w.git('show', 'main:README.md')]).toEqual([
    ['A  other', 'UU README.md'],
    'user\nagent',
  ]);
});
