import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../src/core/errors.ts';
import { taskIn } from './harness.ts';

describe.each(['isolated', 'shared', 'plain'] as const)('a workspace that is %s', (mode) => {
  test("starts with the project's files, and with no change", async () => {
    const { open, prepare, save } = taskIn(mode);
    expect(await prepare()).toMatchObject({ setupFailure: null });
    expect(readFileSync(join(open().dir, 'README.md'), 'utf8')).toBe('hello\n');
    expect((await save()).work).toMatchObject({ files: [], fileCount: 0 });
  });

  test('reports all changes since the task began, over several attempts', async () => {
    const { prepare, save, write } = taskIn(mode);
    const { origin } = await prepare();
    await write({ 'a 한글.txt': 'a' });
    const first = await save();
    expect((await prepare()).origin).toEqual(origin);
    await write({ 'README.md': 'changed\n' });
    const second = await save();
    expect([first.work.files, second.work.files.toSorted()]).toEqual([['a 한글.txt'], ['README.md', 'a 한글.txt']]);
    expect(second.work.snapshot).not.toBe(first.work.snapshot);
  });

  test('gives the same answer when a save is repeated', async () => {
    const { prepare, save, write } = taskIn(mode);
    await prepare();
    await write({ 'new.txt': 'x' });
    expect(await save()).toEqual(await save());
  });

  test('names a protected path that has changed', async () => {
    const { prepare, save, write } = taskIn(mode);
    await prepare();
    await write({ 'golden.txt': 'v2\n' });
    expect((await save()).inspection?.protected).toEqual(['golden.txt']);
  });

  test('shows the checks the saved work, and keeps that work through them', async () => {
    const { open, prepare, save, write } = taskIn(mode);
    await prepare();
    await write({ 'new.txt': 'work' });
    await save();
    const results = await open().check(async (dir, undoEdits) => {
      await undoEdits();
      return [{ name: readFileSync(join(dir, 'new.txt'), 'utf8'), status: 'passed' }];
    });
    expect(results).toEqual({ setupFailure: null, runs: [{ name: 'work', status: 'passed' }] });
    expect((await save()).work.files).toEqual(['new.txt']);
  });

  test('gives a reviewer a copy, whose edits reach nothing', async () => {
    const { open, prepare, save, write } = taskIn(mode);
    await prepare();
    await write({ 'new.txt': 'work' });
    const before = await save();
    const seen = await open().withCopy({ name: 'warm+1' }, async ({ dir, describeChanges }) => {
      const text = readFileSync(join(dir, 'new.txt'), 'utf8');
      writeFileSync(join(dir, 'new.txt'), 'spoilt');
      return [text, await describeChanges()];
    });
    expect(seen).toEqual(['work', expect.stringContaining('new.txt')]);
    expect([await save(), readFileSync(join(open().dir, 'new.txt'), 'utf8')]).toEqual([before, 'work']);
  });

  test("shows a running agent's changes as a patch, or says why it cannot", async () => {
    const { open, prepare, task, write } = taskIn(mode);
    await prepare();
    task.phase = { kind: 'running', job: { kind: 'work' } };
    await write({ 'new.txt': 'draft\n' });
    if (mode === 'plain') await expect(open().diff([])).rejects.toThrow(Refusal);
    else expect(await open().diff([])).toContain('+draft');
  });

  test('loses no work when it is released, twice over', async () => {
    const { w, open, prepare, save, write } = taskIn(mode);
    await prepare();
    await write({ 'new.txt': 'work' });
    const { work, worktree } = await save();
    for (const _ of [1, 2]) await open().release();
    const text = work.commit ? w.git('show', 'heeler/t:new.txt') : readFileSync(join(w.repo, 'new.txt'), 'utf8');
    expect([text, worktree !== null && existsSync(worktree)]).toEqual(['work', false]);
  });
});
