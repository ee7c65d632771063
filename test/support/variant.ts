import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished } from 'vitest';
import type { World } from './world.ts';

const ROOT = join(import.meta.dirname, '../..');

/** Returns the CLI of a copy of heeler whose daemon has one piece of its source replaced. */
export async function buildVariant(file: string, right: string, wrong: string): Promise<string> {
  const path = join(ROOT, 'src', file);
  const source = readFileSync(path, 'utf8');
  expect(source, `the replacement no longer fits ${file}`).toContain(right);

  const copy = realpathSync(mkdtempSync(join(tmpdir(), 'heeler-variant-')));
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

/** Gives the world's daemon a clock that the test can move on. Returns the function that does so. */
export async function withSkippingClock(w: World): Promise<(ms: number) => Promise<void>> {
  const clock = `(await import('${join(import.meta.dirname, 'skipping-clock.ts')}')).clock`;
  w.cli = await buildVariant('main/main.ts', 'lock, systemClock', `lock, ${clock}`);
  return async (ms) => {
    const request = join(w.home, 'skip');
    const { pid } = await w.json('status');
    writeFileSync(request, String(ms));
    process.kill(pid, 'SIGUSR2');
    await expect.poll(() => existsSync(request)).toBe(false);
  };
}
