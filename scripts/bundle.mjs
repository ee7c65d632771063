import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const shared = { bundle: true, platform: 'node', target: 'node20', minify: true, logLevel: 'warning' };
const define = { HEELER_VERSION: JSON.stringify(version) };

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  // CommonJS, with none of the daemon in it: Node starts it in about half the time of an ES module.
  build({
    ...shared,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/heeler.cjs',
    format: 'cjs',
    external: ['#offline'],
    banner: { js: '#!/usr/bin/env node' },
    define,
  }),
  // Split, so that the daemon loads the date libraries only when it has a reset time to read.
  build({
    ...shared,
    entryPoints: { daemon: 'src/daemon/main.ts', offline: 'src/offline/index.ts' },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    external: ['@photostructure/sqlite'],
    // For the CommonJS libraries among the bundled ones.
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    define: { ...define, __dirname: 'import.meta.dirname' },
  }),
]);
chmodSync('dist/heeler.cjs', 0o755);
