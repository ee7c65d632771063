import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checks, WORK, world } from '../support/fixtures.ts';
import { gitWorld, sh } from '../support/shell.ts';

const INSTALL = 'echo run >>"$OUT/setups"; mkdir -p node_modules; cp package.json node_modules/installed';
const FILES = { files: { 'package.json': '1', 'a.txt': 'a', '.gitignore': 'node_modules\nbuilt\n.env\n' } };
const LOOK = `{ find . -type f ! -path './.git/*' | sort | xargs tail -n +1; git stash list; git config mine.key; } >"$OUT/$HEELER_TASK_ID.saw"; ${WORK}`;
const pooled = (w) => readdirSync(join(w.home, 'pool'));

test('the next task gets the dependencies, and nothing else of the last', async () => {
  const w = gitWorld({ setup: INSTALL, copy: ['.env'], gate: { checks: checks('true') } }, FILES);
  w.write({ '.env': 'TOKEN=one-long-secret' });
  await w.run('first', `${LOOK} touch built; echo x >a.txt; git stash; echo y >a.txt; git config mine.key 1`);
  expect(sh(w, 'grep -rl one-long-secret . || true', join(w.home, 'pool'))).toBe('');
  await w.killDaemon();
  await w.run('second', LOOK);
  expect([w.read('second.saw'), w.lines('setups')]).toEqual([w.read('first.saw'), ['run']]);
});

test('dependencies that were edited, or whose manifest has changed, are installed again', async () => {
  const w = world({ setup: INSTALL }, FILES);
  await w.run('edits', `echo 7 >node_modules/installed; ${WORK}`);
  await w.run('next', LOOK);
  expect(w.read('next.saw')).toContain('installed <==\n1');
  w.commit({ 'package.json': '2' });
  await w.run('last', LOOK);
  expect(w.read('last.saw')).toContain('installed <==\n2');
});

test('the pool is bounded in count and in size, and gc empties it', async () => {
  const w = world({ setup: INSTALL, concurrency: 4 }, FILES);
  w.script('default', `gate go; ${WORK}`);
  await w.plan('add', Array(4).fill({ prompt: 'x' }));
  await expect.poll(() => w.lines('starts')).toHaveLength(4);
  w.configure({ setup: INSTALL, concurrency: 1, pool_mb: 1 });
  w.open('go');
  await w.heeler('wait', ...(await w.json('ls', '--all')).map(({ id }) => id));
  await expect.poll(() => pooled(w)).toHaveLength(2);
  await w.heeler('gc');
  await expect.poll(() => pooled(w)).toEqual([]);

  w.commit({ large: 'x'.repeat(2 << 20) });
  await w.run('large');
  await expect.poll(() => pooled(w)).toEqual([]);
});
