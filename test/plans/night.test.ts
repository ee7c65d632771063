import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byAttempt, WORK, world } from '../support/fixtures.ts';
import { openApi } from '../support/http.ts';

test('a checklist is tried, added, extended, cancelled as one and added anew', async () => {
  const w = world();
  const add = (...flags: string[]) => w.json('add', '--plan', 'TODO.md', ...flags);
  w.write({ 'TODO.md': '- [ ] first step\n  - with care\n' });
  expect((await w.heeler('add', '--plan', 'TODO.md', '--dry-run')).stderr).not.toContain('uncommitted');
  const [planned] = await add('--dry-run');
  expect(await w.json('ls')).toEqual([]);
  await add();
  expect(await w.ended('first')).toMatchObject({ id: planned.id, state: 'done', landing: 'unmerged' });
  expect(w.read(`${planned.id}.1.prompt`)).toContain('with care');

  await w.heeler('pause');
  w.write({ 'TODO.md': '- [x] first step\n- [ ] second step\n- [ ] second thoughts\n' });
  const [second, third] = await add();
  expect([second.after, third.after]).toEqual([[planned.id], [second.id]]);
  expect(await w.json('add', '--plan', join(w.repo, 'TODO.md'), '--dry-run')).toEqual([]);
  expect((await w.heeler('show', 'second')).stderr).toContain(`is the start of several ids: ${second.id}, ${third.id}`);

  expect(await w.json('cancel', '--plan', 'TODO.md')).toMatchObject([{ state: 'cancelled' }, { state: 'cancelled' }]);
  const { ask } = await openApi(w);
  expect((await ask('/api/stats')).json.total.outcomes).toEqual({ UNCHECKED: 1, cancelled: 2 });
  const again = (await ask('/api/plans', { body: { plan: { file: 'TODO.md' } } })).json.tasks;
  expect(again).toMatchObject([{ state: 'queued', after: [planned.id] }, { state: 'waiting' }]);
  expect((await ask('/api/plans/cancel', { body: { plan: again[1].id } })).json).toHaveLength(2);
});

test('the morning: a summary for each repository, one notice for each task, and no action on a stale view', async () => {
  const w = world({ gate: { max_failures: 1 } });
  const other = join(w.root, 'other');
  w.git('clone', '--quiet', '.', other);
  await w.start(['add', 'elsewhere', '--id', 'far', '--check', 'true'], { cwd: other }).outcome;
  await w.plan('run', [
    { id: 'good', prompt: 'x', check: 'true' },
    { id: 'bad', prompt: 'x', check: 'test ! -e bad.txt' },
  ]);
  await w.ended('far');
  const { revision } = await w.show('good');
  await w.heeler('merge', 'good', '--revision', revision);
  expect((await w.heeler('retry', 'good', '--revision', revision)).stderr).toMatch(/moved on.*done again, and merged/);

  const notices = await w.json('inbox', '--repo', '.');
  expect(notices.map(({ task_id }) => task_id).sort()).toEqual(['bad', 'good']);
  expect(await w.json('inbox', '--all', '--repo', 'other')).toMatchObject([{ task_id: 'far' }]);
  expect((await w.heeler('inbox')).stdout).toMatch(
    /^other\n {2}1 done but not merged.*\n {2}cost: unknown\nrepo\n {2}1 merged, 1 waiting for a decision/,
  );
  expect((await w.heeler('ls', '--repo', 'other')).stdout).toMatch(
    /^ID.*\nfar +done +PASS, not merged .* other +elsewhere\n$/,
  );
  expect((await w.heeler('ls', '--repo', 'nowhere')).stderr).toContain('there is no repository "nowhere"');

  // What `accept` would take: an edit in the worktree, and a commit on the branch.
  const bad = await w.show('bad');
  expect(bad.attempts).toMatchObject([{ outcome: 'failed' }]);
  w.write({ 'edited.txt': 'by hand\n' }, bad.worktree);
  w.git('switch', '--quiet', '--detach', 'heeler/bad');
  w.git('branch', '--force', 'heeler/bad', w.commit({ 'committed.txt': 'by hand\n' }));
  const { diff } = await w.json('diff', 'bad');
  expect(diff).toMatch(/committed\.txt.*edited\.txt/s);
  await w.heeler('accept', 'bad');
  expect((await w.json('diff', 'bad')).diff).toBe(diff);
});

test('an answer arrives as written, and is stored and shown without its secret', async () => {
  const w = world();
  w.env.POSTGRES_PASSWORD = 'postgres';
  const answer = 'Use postgres at postgres://app:s3cr3t-pw@db/app';
  await w.run('t', byAttempt('heeler blocked "Which?\n1. this\nNext: that"', WORK));
  expect((await w.json('inbox'))[0].text).toContain('Which?\n  > 1. this\n  > Next: that');
  await w.heeler('retry', 't', '--note', answer);
  const task = await w.ended('t');
  expect(w.read('t.2.prompt')).toContain(answer);
  expect(task.messages).toMatchObject([{ text: 'Use postgres at postgres://app:[masked]@db/app' }]);
  expect(task.attempts).toMatchObject([
    { outcome: 'asked', question: 'Which?\n1. this\nNext: that' },
    { outcome: 'unchecked' },
  ]);
});

test('ending a hold leaves a usage limit in place, and an attempt that heeler stopped is no death', async () => {
  const w = world();
  await w.add('limited', `echo "You've hit your usage limit. Try again in 3 hours." >&2; exit 1`, '--agent', 'other');
  await w.add('stopped', byAttempt('gate never', WORK));
  await expect.poll(() => w.agentStatus('other')).toMatchObject({ paused: 'usage_limit', resume_is_probe: false });
  await expect.poll(() => w.lines('starts')).toContain('stopped.1');
  await w.heeler('pause');
  await w.heeler('down', '--kill');
  await w.heeler('resume');
  expect(await w.agentStatus('other')).toMatchObject({ paused: 'usage_limit' });
  expect((await w.ended('stopped')).attempts[0].outcome).toBe('stopped');
  expect(await w.json('deaths')).toMatchObject([{ id: 'limited.1' }]);
  expect((await w.json('stats')).total.causes).toEqual({ usage_limit: 1 });
});

test('the items of forgotten tasks are not done again, unless their whole plan was cancelled', async () => {
  const w = world();
  const own = '[[tasks]]\nid = "named"\nprompt = "a"\n[[tasks]]\nprompt = "b"\n';
  w.write({ 'TODO.md': '- [ ] first\n', 'plan.toml': own });
  await w.heeler('pause');
  await w.json('add', '--plan', 'TODO.md');
  await w.json('cancel', '--plan', 'TODO.md');
  await w.heeler('resume');
  const added = [await w.json('add', '--plan', 'TODO.md'), await w.json('add', '--plan', 'plan.toml')].flat();
  for (const { id } of added) await w.ended(id);
  await w.heeler('pause');
  w.write({
    'TODO.md': '- [ ] first\n- [ ] second\n',
    'plan.toml': `${own}[[tasks]]\nprompt = "c"\nafter = "named"\n`,
  });
  await w.json('add', '--plan', 'TODO.md');
  await w.json('cancel', '--plan', 'TODO.md');
  await w.json('ack', '--all');
  await w.json('gc', '--older-than', '0s');
  expect(await w.json('ls', '--all')).toEqual([]);

  expect(await w.json('add', '--plan', 'TODO.md')).toMatchObject([{ title: 'second', after: [] }]);
  expect(await w.json('add', '--plan', 'plan.toml')).toMatchObject([{ title: 'c', after: [] }]);
});
