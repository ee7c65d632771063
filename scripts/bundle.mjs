import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licenceNotices, packagesIn } from './licences.mjs';

const { version, devDependencies, inlinedDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const define = { HEELER_VERSION: JSON.stringify(version) };
const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  minify: true,
  metafile: true,
  outdir: 'dist',
  logLevel: 'warning',
  define,
};
// Node starts CommonJS in about half the time of an ES module.
const commonJs = { ...shared, format: 'cjs', outExtension: { '.js': '.cjs' }, supported: { 'dynamic-import': false } };

rmSync('dist', { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...commonJs,
    entryPoints: { heeler: 'src/interfaces/cli/launch.ts' },
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({
    ...commonJs,
    entryPoints: {
      cli: 'src/interfaces/cli/main.ts',
      offline: 'src/interfaces/offline/index.ts',
      mcp: 'src/interfaces/mcp/server.ts',
      'acp-bridge': 'src/execution/agents/acp/bridge/main.ts',
    },
    external: ['#offline', '#mcp'],
  }),
  // Split, so that the daemon loads the date libraries, the HTTP API and the metrics only when they are needed.
  build({
    ...shared,
    entryPoints: { daemon: 'src/main/main.ts', move: 'src/main/move.ts' },
    format: 'esm',
    splitting: true,
    external: ['@photostructure/sqlite', 'pg-native'],
    // For the CommonJS libraries among the bundled ones.
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    define: { ...define, __dirname: 'import.meta.dirname' },
  }),
  // Split, so that the first view does not wait for the charts, the diffs and Markdown.
  build({
    ...shared,
    entryPoints: [
      'src/interfaces/dashboard/main.tsx',
      'src/interfaces/dashboard/index.html',
      'src/interfaces/dashboard/icon.svg',
    ],
    platform: 'browser',
    target: 'es2023',
    format: 'esm',
    splitting: true,
    outdir: 'dist/dashboard',
    loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
  }),
]);
chmodSync('dist/heeler.cjs', 0o755);

const packages = packagesIn(builds.map(({ metafile }) => metafile));
writeFileSync('dist/THIRD-PARTY-LICENCES.txt', `${licenceNotices(packages)}\n`);

// They are dev dependencies, so that users do not install them again. The manifest must still say that they ship.
const inlined = Object.keys(devDependencies).filter((name) => packages.some((each) => each.name === name));
if (inlined.join() !== inlinedDependencies.join()) {
  throw new Error(`inlinedDependencies in package.json must be ${JSON.stringify(inlined)}`);
}
