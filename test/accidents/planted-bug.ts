import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

/** Returns the CLI of a copy of heeler whose daemon has one piece of its source replaced. */
export async function buildWithBug(file: string, right: string, wrong: string): Promise<string> {
  const path = join(ROOT, 'src', file);
  const source = readFileSync(path, 'utf8');
  expect(source, `the planted bug no longer fits ${file}`).toContain(right);

  const copy = realpathSync(mkdtempSync(join(tmpdir(), 'heeler-bug-')));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of ['package.json', 'dist']) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  await build({
    entryPoints: { daemon: join(ROOT, 'src/main/main.ts') },
    outdir: join(copy, 'dist'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    define: { HEELER_VERSION: '"0.0.0"', __dirname: 'import.meta.dirname' },
    splitting: true,
    plugins: [
      {
        name: 'bug',
        setup: (bundler) =>
          bundler.onLoad({ filter: /\.ts$/ }, (module) =>
            module.path === path ? { contents: source.replace(right, wrong), loader: 'ts' } : null,
          ),
      },
    ],
  });
  return join(copy, 'dist/heeler.cjs');
}
