import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { execute } from '../../src/platform/system/execute.ts';

test.each([
  ["import { rm } from 'node:fs';\n\nexport const x = rm;", 1],
  ["import { x } from '../../store/state.ts';\n\nexport const y = x;", 1],
  ["import { x } from 'kysely';\n\nexport const y = x;", 1],
  ['export const x = Date.now();', 1],
  ["import { x } from '../text/format.ts';\n\nexport const y = x;", 0],
])('in the core, the linter answers %j with exit %i', async (source, exit) => {
  const cwd = mkdtempSync(join(tmpdir(), 'heeler-lint-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, 'src/core/task'), { recursive: true });
  writeFileSync(join(cwd, 'src/core/task/new.ts'), source);
  for (const file of ['biome.json', '.gitignore']) cpSync(file, join(cwd, file));
  expect(
    (await execute(join(process.cwd(), 'node_modules/.bin/biome'), ['lint', 'src'], { cwd, env: process.env })).exit,
  ).toBe(exit);
});
