import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { execute } from '../../src/platform/system/execute.ts';

/** The linter's exit status for a `src` folder with these files. */
async function lint(files: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), 'heeler-lint-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [file, source] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, 'src', file)), { recursive: true });
    writeFileSync(join(cwd, 'src', file), source);
  }
  for (const file of ['biome.json', '.gitignore', 'scripts/no-random.grit']) cpSync(file, join(cwd, file));
  const biome = join(process.cwd(), 'node_modules/.bin/biome');
  return (await execute(biome, ['lint', 'src'], { cwd, env: process.env })).exit;
}

const usingTypeOf = (path: string) => `import type { X as Other } from '${path}';\n\nexport type X = Other[];`;

test.each([
  ["import { rm } from 'node:fs';\n\nexport const x = rm;", 1],
  ["import { x } from '../../platform/store/state.ts';\n\nexport const y = x;", 1],
  ["import { x } from 'kysely';\n\nexport const y = x;", 1],
  ['export const x = Date.now();', 1],
  ['export const x = Math.random();', 1],
  ["import { x } from '../text/format.ts';\n\nexport const y = Math.abs(x);", 0],
])('in the core, the linter answers %j with exit %i', async (source, exit) => {
  expect(await lint({ 'core/task/new.ts': source })).toBe(exit);
});

const LAYERS = ['core', 'contract', 'platform', 'execution', 'app', 'integrations', 'interfaces', 'main'];

test.each(LAYERS.slice(1).map((upper, index) => [upper, LAYERS[index]]))(
  '%s may import a type from %s, and not the other way round',
  async (upper, lower) => {
    expect(await lint({ [`${upper}/a/new.ts`]: usingTypeOf(`../../${lower}/a/old.ts`) })).toBe(0);
    expect(await lint({ [`${lower}/a/new.ts`]: usingTypeOf(`../../${upper}/a/old.ts`) })).toBe(1);
    expect(await lint({ [`${lower}/new.ts`]: usingTypeOf('../main/old.ts') })).toBe(1);
  },
);

test('two files may not import types from each other', async () => {
  expect(await lint({ 'app/a.ts': usingTypeOf('./b.ts'), 'app/b.ts': usingTypeOf('./a.ts') })).toBe(1);
});
