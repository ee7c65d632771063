import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../src/platform/system/programs.ts';
import { byAttempt, checks, WORK } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import type { Machines } from '../support/machines.ts';
import { hasPostgres } from '../support/postgres.ts';
import { causes } from '../support/world.ts';
import { withMachines } from './with-machines.ts';

const ASK = 'echo "$HEELER_TASK_ID" >asked; heeler blocked "which?"';

describe.skipIf(!hasPostgres)('work that travels', () => {
  const { machines } = withMachines();

  /** As a person would, from any checkout. */
  function pushTo(fleet: Machines, id: string, file: string) {
    const [a] = fleet.all;
    a.git('fetch', '--quiet', 'origin', `heeler/${id}`);
    a.git('checkout', '--quiet', '--detach', 'FETCH_HEAD');
    a.commit({ [file]: 'by hand\n' });
    a.git('push', '--quiet', 'origin', `HEAD:refs/heads/heeler/${id}`);
    a.git('checkout', '--quiet', 'main');
  }

  const refuse = (fleet: Machines, refs: string) =>
    fleet.all[0].write({ 'hooks/pre-receive': `#!/bin/sh\n! grep -q ${refs}\n` }, fleet.remote);

  test("what a person pushes to a task's branch is taken in by retry and accept, and holds up merge", async () => {
    const fleet = machines({ gate: { checks: checks('true') } });
    const [a] = await fleet.up();
    await a.run('retried', byAttempt(ASK, 'cp answer seen'), '--host', 'b');
    pushTo(fleet, 'retried', 'answer');
    await a.json('retry', 'retried');
    expect((await a.ended('retried')).changed_files).toEqual(['answer', 'asked', 'seen']);

    await a.run('accepted', ASK, '--host', 'b');
    pushTo(fleet, 'accepted', 'answer');
    expect((await a.json('accept', 'accepted')).changed_files).toEqual(['answer', 'asked']);

    pushTo(fleet, 'retried', 'unchecked');
    expect((await a.heeler('merge', 'retried')).stderr).toContain('has commits that heeler has not checked');
    expect(fleet.branches()).toEqual(['heeler/accepted', 'heeler/retried', 'main']);
  });

  longTest(
    'while its host is dead, a task is shown, accepted, merged and cancelled from another, with no new attempt',
    async () => {
      const fleet = machines({ host_timeout: '3s', push_every: '200ms', gate: { checks: checks('true') } });
      const [a, b] = await fleet.up();
      await a.json('drain');
      refuse(fleet, 'refs/heads/main');
      await a.run('asks', ASK);
      expect(await a.run('unmerged', WORK, '--merge')).toMatchObject({ reason: 'merge_failed', host: 'b' });
      refuse(fleet, 'nothing');
      await a.add('busy', 'echo draft >draft.txt; gate never', '--host', 'b');
      await expect.poll(() => fleet.git('ls-tree', '--name-only', 'heeler/busy')).toContain('draft.txt');
      await a.json('undrain');
      await fleet.powerOff(b);

      expect(await a.json('cancel', 'busy')).toMatchObject({ state: 'cancelled' });
      expect((await a.heeler('diff', 'busy')).stdout).toContain('+draft');
      expect(await a.json('accept', 'asks')).toMatchObject({ overall: 'ACCEPTED', changed_files: ['asked'] });
      await a.json('merge', 'unmerged');
      const task = await a.ended('unmerged');
      expect([task.merged_commit, causes(task)]).toEqual([fleet.git('rev-parse', 'main'), [null]]);
    },
  );

  longTest('a pinned task is merged on its host, and holds up no other merge while that is dead', async () => {
    const fleet = machines({ host_timeout: '3s', setup: 'true', gate: { checks: checks('true') } });
    const [a, b] = await fleet.up();
    const check = 'echo "$WHERE" >>"$OUT/checked"; [ ! -e first.txt -o -e "$OUT/back" ] || sleep 600';
    await a.add('pinned', `gate go\n${WORK}`, '--host', 'b', '--merge', '--check', check);
    await expect.poll(() => a.lines('starts')).toEqual(['pinned.1']);
    await a.run('first', WORK, '--merge');
    a.open('go');
    await expect.poll(() => a.lines('checked')).toEqual(['b', 'b']);
    await fleet.powerOff(b);
    expect((await a.run('other', WORK, '--merge')).merged_commit).toBe(fleet.git('rev-parse', 'main'));
    expect(await a.show('pinned')).toMatchObject({ state: 'merging', reason: 'no_host' });
    expect(await a.json('cancel', 'pinned')).toMatchObject({ state: 'cancelled' });
    a.open('back');
    await b.json('up');
    await a.json('retry', 'pinned');
    expect((await a.ended('pinned')).merged_commit).toBe(fleet.git('rev-parse', 'main'));
    expect(new Set(a.lines('checked'))).toEqual(new Set(['b']));
  });

  test('a remote may be a relative path that has never been fetched from', async () => {
    const fleet = machines({ gate: { checks: checks('true') } });
    const [a] = await fleet.up();
    a.git('remote', 'remove', 'origin');
    a.git('remote', 'add', 'origin', '../remote.git');
    for (const host of ['a', 'b']) {
      const task = await a.run(`on-${host}`, WORK, '--host', host, '--merge');
      expect(task.merged_commit).toBe(fleet.git('rev-parse', 'main'));
    }
    expect(fleet.branches()).toEqual(['main']);
  });

  test('a copied file that the agent commits and then removes reaches the remote in no commit', async () => {
    const fleet = machines({ copy: ['.env'], push_every: '100ms' }, ['a']);
    const [a] = await fleet.up();
    a.write({ '.env': 'KEY=private\n' });
    const commit = 'git -c user.name=x -c user.email=x@example.com commit -qm x';
    const slip = `git add -f .env; ${commit}; git rm -q --cached .env; ${commit}`;
    expect(await a.run('slip', `${slip}\n${WORK}\nsleep 1`)).toMatchObject({ changed_files: ['slip.txt'] });
    expect(fleet.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('KEY=private');
  });

  test('a secret reaches the remote in no checkpoint and no failed attempt, and a lookalike only once accepted', async () => {
    const fleet = machines({ copy: ['.env'], push_every: '50ms' }, ['a']);
    const [a] = await fleet.up();
    const shaped = `ghp_${'x7Qa'.repeat(9)}`;
    const onRemote = () => fleet.git('cat-file', '--batch-all-objects', '--batch');
    a.write({ '.env': 'API_KEY=made-up-7c1f\n' });
    await a.add('slip', byAttempt('cp .env backup; gate go', `rm backup; echo ${shaped} >fixture`));
    await expect.poll(async () => (await a.heeler('logs', 'slip')).stdout).toContain('it may hold a secret');
    a.open('go');
    expect(await a.ended('slip')).toMatchObject({ reason: 'needs_review', retry_count: 1 });
    expect(onRemote()).not.toMatch(/made-up|ghp_/);
    await a.json('accept', 'slip');
    expect([fleet.git('show', 'heeler/slip:fixture'), onRemote().includes('made-up')]).toEqual([shaped, false]);
  });

  test.skipIf(!findProgram('git-lfs', process.env))(
    'Git LFS files go from host to host, and to the target',
    async () => {
      const fleet = machines({ gate: { checks: checks('grep -x mine mine.bin') } });
      const [a, b] = await fleet.up();
      for (const host of [a, b]) host.git('lfs', 'install');
      a.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'mine.bin': 'mine\n' });
      a.git('push', '--quiet', 'origin', 'main');
      await a.run('first', 'echo first >first.bin', '--host', 'b');
      await a.run('second', 'cat first.bin mine.bin >second.bin', '--after', 'first', '--host', 'a', '--merge');
      b.git('clone', '--quiet', `file://${fleet.remote}`, '../fresh');
      expect(readFileSync(join(b.root, 'fresh/second.bin'), 'utf8')).toBe('first\nmine\n');
    },
  );

  test("a commit that is removed from the remote's target is not pushed there again with the work", async () => {
    const fleet = machines({ push_every: '50ms' }, ['a']);
    const [a] = await fleet.up();
    a.commit({ oops: '' });
    a.git('push', '--quiet', 'origin', 'main');
    await a.add('t', `gate removed; ${WORK}gate go`, '--check', 'test ! -f oops');
    await expect.poll(() => a.lines('starts')).toEqual(['t.1']);
    fleet.git('update-ref', 'refs/heads/main', 'main~');
    a.open('removed');
    await expect.poll(async () => (await a.heeler('logs', 't')).stdout).toContain('was removed from main');
    a.open('go');
    expect(await a.ended('t')).toMatchObject({ overall: 'PASS', commit: fleet.git('rev-parse', 'heeler/t') });
    expect(fleet.git('log', '--all', '--name-only')).not.toContain('oops');
  });

  test('diff shows work whose push was refused', async () => {
    const fleet = machines();
    const [a] = await fleet.up();
    refuse(fleet, 'refs/heads/');
    expect(await a.run('kept', WORK, '--host', 'b')).toMatchObject({ reason: 'error' });
    expect((await a.heeler('diff', 'kept')).stdout).toContain('kept.txt');
  });

  test('a host that has lost its clones and worktrees goes on from the remote', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    await a.run('job', byAttempt(ASK, 'cp asked seen'), '--host', 'b');
    await b.json('down');
    for (const dir of ['clones', 'worktrees']) rmSync(join(b.home, dir), { recursive: true });
    await b.json('retry', 'job');
    expect((await a.ended('job')).changed_files).toEqual(['asked', 'seen']);
  });

  longTest(
    'a chain crosses checkouts that spell the remote differently, and says when work cannot follow',
    async () => {
      const fleet = machines({ gate: { checks: checks('true') } });
      const [a, b] = await fleet.up();
      b.git('remote', 'add', 'origin', `file://${fleet.remote}/`);
      b.git('fetch', '--quiet', 'origin');
      b.git('reset', '--quiet', '--hard', 'origin/main');
      await a.run('first', WORK);
      expect(await b.run('second', 'cp first.txt seen', '--after', 'first')).toMatchObject({ overall: 'PASS' });

      a.git('checkout', '--quiet', '-b', 'side');
      await a.run('local', WORK);
      expect((await b.heeler('add', 'x', '--after', 'local')).stderr).toContain('not its work, which is on a alone');
      a.git('push', '--quiet', 'origin', 'side');
      await a.run('aside', WORK, '--merge');
      expect(await b.run('third', 'cp aside.txt seen', '--after', 'aside')).toMatchObject({ overall: 'PASS' });
    },
  );
});
