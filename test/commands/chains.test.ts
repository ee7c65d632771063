import { expect, test } from 'vitest';
import { byAttempt, WORK, world } from '../support/fixtures.ts';

test('a task starts from the work of all that it follows, merged or not, with their summaries', async () => {
  const w = world();
  const tasks = [
    {
      id: 'last',
      prompt: 'join them',
      after: ['merged', 'unmerged.1'],
      check: 'test -f merged.txt -a -f unmerged.txt',
    },
    { id: 'merged', prompt: 'x', merge: true, check: 'true' },
    { id: 'unmerged', prompt: 'x' },
  ];
  await w.plan('add', tasks);
  expect(await w.ended('last')).toMatchObject({
    overall: 'PASS',
    after: ['merged', 'unmerged'],
    changed_files: ['last.txt'],
  });
  expect(w.read('last.1.prompt')).toMatch(/^join them[\s\S]*wrote merged\.txt[\s\S]*wrote unmerged\.txt/);
  expect((await w.run('later', undefined, '--after', 'last', '--check', 'test -f unmerged.txt')).overall).toBe('PASS');
});

test("a parent's work is not mistaken for the follower's", async () => {
  const w = world({ gate: { max_failures: 1 } });
  await w.run('parent');
  expect(await w.run('idle', 'true', '--after', 'parent')).toMatchObject({
    state: 'escalated',
    checks: [{ name: 'changes' }],
  });
});

test('parents that conflict are left to the agent to reconcile', async () => {
  const w = world();
  for (const id of ['a', 'b']) await w.run(id, `echo ${id} >README.md`);
  const task = await w.run('both', byAttempt(WORK, 'echo ab >README.md'), '--after', 'a', '--after', 'b');
  expect(task).toMatchObject({ state: 'done', retry_count: 1 });
  expect(w.read('both.1.prompt')).toContain('with conflicts in: README.md');
  expect(w.git('branch', '--merged', 'heeler/both', '--format=%(refname:short)')).toContain('heeler/a\nheeler/b\n');
});

test('followers wait for an escalated task, and go on when it is accepted', async () => {
  const w = world();
  await w.run('parent', undefined, '--check', 'false');
  expect((await w.heeler('add', 'x', '--id', 'child', '--after', 'parent')).stderr).toContain('parent is escalated');
  expect(await w.show('child')).toMatchObject({ state: 'waiting', detail: 'waits for parent' });
  await w.heeler('accept', 'parent');
  expect((await w.ended('child')).state).toBe('done');
});

test('a cancellation escalates the next task, which can be retried without it', async () => {
  const w = world();
  await w.add('a', 'sleep 600');
  await w.add('b', undefined, '--after', 'a');
  await w.add('c', undefined, '--after', 'b');
  await w.heeler('cancel', 'a');
  expect(await w.json('inbox')).toMatchObject([
    { task_id: 'b', text: expect.stringMatching(/dependency_cancelled[\s\S]*Waiting for it: c/) },
  ]);
  expect((await w.heeler('add', 'x', '--after', 'a')).status).toBe(2);
  await w.heeler('retry', 'b');
  expect((await w.ended('c')).state).toBe('done');
});

test('a night with an escalation ends: wait and run return, and the inbox leads with the decision', async () => {
  const w = world({ gate: { max_failures: 1 } });
  const good = ['a', 'b', 'c', 'd'].map((id) => ({ id, prompt: 'x' }));
  const tasks = [
    ...good,
    { id: 'bad', prompt: 'x', check: 'false' },
    { id: 'child', prompt: 'x', after: 'bad' },
    { id: 'grandchild', prompt: 'x', after: 'child' },
  ];
  expect(await w.plan('run', tasks)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('child waiting'),
  });
  expect(await w.heeler('wait')).toMatchObject({ status: 1, stdout: expect.stringContaining('bad escalated') });
  expect((await w.heeler('inbox')).stdout).toMatch(
    /^repo\n.*1 waiting for a decision, 2 not finished\n.*\n\nn-\d+ .*\n {2}bad escalated[\s\S]*Done \(.*(\n {2}n-\d+ +repo +[a-d] done.*){4}\n$/,
  );
  await w.heeler('ack', '--done');
  expect(await w.json('inbox')).toMatchObject([{ task_id: 'bad' }]);
});
