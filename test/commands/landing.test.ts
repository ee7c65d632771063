import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { composeSubject } from '../../src/core/text/commit-message.ts';
import { byAttempt, checks, WORK } from '../support/fixtures.ts';
import { gitWorld, sh } from '../support/shell.ts';

const GATE = { gate: { checks: checks('git rev-parse HEAD^{tree} >>"$OUT/checked"') } };
const saying = (message: string) => `printf '%s\\n' 'I did it.' '\`\`\`commit' '${message}' '\`\`\`'`;
const logOf = (w, format = '%s') => w.git('log', `--format=${format}`, 'main').split('\n').slice(0, -1);
const hook = (w, name: string, script: string) => w.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });

test.for([
  ['fix the rounding of totals. It is wrong since…', ['Add a', 'Fix b'], 'Fix the rounding of totals'],
  ['Add a --verbose flag', ['feat(cli): a', 'fix: b'], 'feat: add a --verbose flag'],
  ['Look at how the importer treats files that have no header at all and th…', [], 'Update a.js, b.js and 1 more'],
  ['로그인 오류 수정', ['fix: b'], 'chore: 로그인 오류 수정'],
] as const)('a subject for "%s"', ([title, log, subject]) => {
  expect(composeSubject(title, ['src/a.js', 'b.js', 'c.js'], log)).toBe(subject);
});

test("each task lands as one commit, with the agent's message or a title, and never with its reply", async () => {
  const w = gitWorld({ ...GATE, merge: { signoff: true } });
  await w.run('said', `${WORK}${saying('Add a file\n\nIt was missing.')}`, '--merge');
  await w.run(
    'own',
    `touch a; git add .; git commit -qm Oops; git revert HEAD --no-edit; ${WORK}git add .; git commit -qm 'Add my file'; echo 2 >>own.txt; git commit -qam Again`,
    '--merge',
  );
  await w.run('titled', `${WORK}echo Sure! Here you go.`, '--merge', '--title', 'Add "$HOME"');
  const last = await w.run('silent', undefined, '--merge');
  expect(logOf(w, '%s|%(trailers:key=Heeler-Task,valueonly,separator=)')).toEqual([
    'Do silent|silent',
    'Add "$HOME"|titled',
    'Add my file|own',
    'Add a file|said',
  ]);
  expect(w.git('log', '-1', '--format=%b', 'main~3')).toBe(
    'It was missing.\n\nHeeler-Task: said\nSigned-off-by: test <test@localhost>',
  );
  expect(w.git('log', 'main')).not.toMatch(/Sure|wrote|I did it/);
  w.git('gc', '--quiet', '--prune=now');
  expect([last.merged_commit, (await w.heeler('diff', 'own')).stdout]).toEqual([
    w.git('rev-parse', 'main'),
    expect.stringContaining('+2'),
  ]);
});

test('a chain lands as a commit for each task, in whichever order it is merged, with no false conflict', async () => {
  const w = gitWorld(GATE);
  const chain = (name: string) =>
    w.plan(
      'run',
      [0, 1, 2].map((n) => ({ id: `${name}${n}`, prompt: `Step ${name}${n}`, after: n ? [`${name}${n - 1}`] : [] })),
    );
  w.script('default', 'echo "$HEELER_TASK_ID" >"$(echo "$HEELER_TASK_ID" | cut -c1)"');
  await Promise.all([chain('a'), chain('b')]);
  for (const id of ['a0', 'a2', 'a1', 'b2', 'b0'])
    expect(await w.json('merge', id)).toMatchObject({ state: 'done', attempts: [{}] });
  expect(logOf(w).reverse()).toEqual(['a0', 'a1', 'a2', 'b0', 'b1', 'b2'].map((id) => `Step ${id}`));
  expect([sh(w, 'cat a b'), (await w.show('b1')).merged_commit]).toEqual(['a2\nb2', w.git('rev-parse', 'main~')]);
});

test("the hooks judge that commit on the task's branch, and what a hook reformats is checked again", async () => {
  const w = gitWorld(GATE);
  hook(
    w,
    'pre-commit',
    'git branch --show-current >>"$OUT/branches"; f=$(git diff --cached --name-only); sed -i s/ugly/neat/ $f; git add $f',
  );
  hook(w, 'commit-msg', 'grep -q "^feat: " "$1" || { echo no type; exit 1; }; echo "Change-Id: 1" >>"$1"');
  const task = await w.run('t', byAttempt(`echo ugly >a; ${saying('Add a')}`, saying('feat: add a')), '--merge');
  expect(task).toMatchObject({ overall: 'PASS', retry_count: 1 });
  expect(w.read('t.2.prompt')).toContain('no type');
  expect([w.git('show', 'main:a'), w.git('log', '-1', '--format=%B')]).toEqual([
    'neat',
    'feat: add a\n\nHeeler-Task: t\nChange-Id: 1',
  ]);
  expect([new Set(w.lines('branches')), w.lines('checked').at(-1)]).toEqual([
    new Set(['heeler/t']),
    w.git('rev-parse', 'main^{tree}'),
  ]);

  hook(w, 'pre-commit', 'exit 1');
  expect(await w.run('u', undefined, '--merge')).toMatchObject({ reason: 'check_cannot_run', retry_count: 0 });
  w.configure({ ...GATE, merge: { hooks: false } });
  expect(await w.json('check', 'u')).toMatchObject({ attempts: [{}], merged_commit: w.git('rev-parse', 'main') });
});

test('a commit is signed with the key that git is set up with', async () => {
  const w = gitWorld({ ...GATE, merge: { sign: true } });
  sh(w, 'ssh-keygen -q -t ed25519 -N "" -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key');
  await w.run('t', undefined, '--merge');
  expect(w.git('cat-file', 'commit', 'main')).toContain('BEGIN SSH SIGNATURE');
});

test('revert takes one task back with no agent, once, and a conflict is resolved by hand', async () => {
  const w = gitWorld(GATE);
  await w.run('a', 'echo a >one', '--merge', '--check', 'test -f one');
  await w.run('b', 'echo b >README.md', '--merge');
  w.commit({ 'README.md': 'later\n' });
  await w.heeler('pause');
  for (const _ of [1, 2])
    expect(await w.json('revert', 'a')).toMatchObject({ id: 'revert-a', overall: 'PASS', attempts: [] });
  expect([logOf(w).slice(0, 2), w.filesIn('main')]).toEqual([['Revert "Do a"', 'A commit of the user'], ['README.md']]);

  const { reason, worktree } = await w.json('revert', 'b');
  w.write({ 'README.md': 'resolved\n' }, worktree);
  expect([reason, (await w.json('check', 'revert-b')).overall, sh(w, 'cat README.md')]).toEqual([
    'check_failed',
    'PASS',
    'resolved',
  ]);

  expect(await w.heeler('merge', 'a')).toMatchObject({ status: 1, stderr: expect.stringContaining('revert revert-a') });
  await w.heeler('revert', 'revert-a');
  expect([w.filesIn('main'), (await w.heeler('merge', 'a')).status]).toEqual([['README.md', 'one'], 0]);
});

test('check judges a fix by hand and a fixed base, and starts no agent when it fails; retry can hand a task over', async () => {
  const w = gitWorld({ gate: { checks: checks('test -f base && test ! -f bad') } });
  const { worktree } = await w.run('t', `${WORK}touch bad`, '--merge');
  w.commit({ base: '' });
  expect(await w.json('check', 't')).toMatchObject({ reason: 'check_failed', attempts: [{}] });
  sh(w, 'rm bad', worktree);
  expect(await w.json('check', 't')).toMatchObject({
    overall: 'PASS',
    attempts: [{}],
    merged_commit: w.git('rev-parse', 'main'),
  });

  expect((await w.heeler('retry', 't', '--agent', 'nobody')).status).toBe(2);
  w.script('t', WORK);
  await w.heeler('retry', 't', '--agent', 'other');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', agent: 'other', attempts: [{}, { agent: 'other' }] });
});

test('open stops the agent and holds the task until the shell, or heeler open itself, has gone', async () => {
  const w = gitWorld(GATE);
  w.write(
    {
      shell: '#!/bin/sh\necho $$ >>by-hand; touch "$OUT/in-$STEP"; until [ -e "$OUT/out-$STEP" ]; do sleep 0.05; done',
    },
    w.root,
  );
  const open = async (step: string) => {
    const started = w.start(['open', 't'], { env: { SHELL: join(w.root, 'shell'), STEP: step } });
    await expect.poll(() => existsSync(join(w.out, `in-${step}`))).toBe(true);
    return started;
  };
  await w.add('t', byAttempt('gate never', WORK));
  await expect.poll(() => w.lines('starts')).toHaveLength(1);
  const first = await open('1');
  await w.killDaemon();
  expect(await w.show('t')).toMatchObject({ state: 'waiting', reason: 'opened', attempts: [{ cause: 'stopped' }] });
  first.child.kill('SIGKILL');
  w.open('out-1');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', changed_files: ['by-hand', 't.txt'] });

  w.open('out-2');
  await (await open('2')).outcome;
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', attempts: [{}, {}] });
  expect(w.git('show', 'heeler/t:by-hand').split('\n')).toHaveLength(2);
});
