import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const define = { HEELER_VERSION: JSON.stringify(version) };
const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  minify: true,
  outdir: 'dist',
  logLevel: 'warning',
  define,
};
// Node starts CommonJS in about half the time of an ES module.
const commonJs = { ...shared, format: 'cjs', outExtension: { '.js': '.cjs' }, supported: { 'dynamic-import': false } };

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({ ...commonJs, entryPoints: { heeler: 'src/cli/launch.ts' }, banner: { js: '#!/usr/bin/env node' } }),
  build({
    ...commonJs,
    entryPoints: { cli: 'src/cli/main.ts', offline: 'src/offline/index.ts', mcp: 'src/mcp/server.ts' },
    external: ['#offline', '#mcp'],
  }),
  // Split, so that the daemon loads the date libraries only when it has a reset time to read.
  build({
    ...shared,
    entryPoints: { daemon: 'src/daemon/main.ts' },
    format: 'esm',
    splitting: true,
    external: ['@photostructure/sqlite'],
    // For the CommonJS libraries among the bundled ones.
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    define: { ...define, __dirname: 'import.meta.dirname' },
  }),
]);
chmodSync('dist/heeler.cjs', 0o755);
