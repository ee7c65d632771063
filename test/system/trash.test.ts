import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Home } from '../../src/platform/system/home.ts';
import { discard } from '../../src/platform/system/trash.ts';

test('discarded paths are free at once and deleted soon, and what they link to stays', async () => {
  const home = new Home(mkdtempSync(join(tmpdir(), 'heeler-test-')));
  onTestFinished(() => rmSync(home.root, { recursive: true }));
  const [kept, dir] = [join(home.root, 'kept'), join(home.root, 'a dir')];
  for (const path of [home.trash, kept]) mkdirSync(path);
  writeFileSync(join(kept, 'file'), '');
  for (let n = 0; n < 250; n++) {
    mkdirSync(dir);
    symlinkSync(kept, join(dir, 'link'));
    discard(home, dir);
  }
  symlinkSync(kept, dir);
  discard(home, dir);
  expect(existsSync(dir)).toBe(false);
  await expect.poll(() => readdirSync(home.trash)).toEqual([]);
  expect(readdirSync(kept)).toEqual(['file']);
});
