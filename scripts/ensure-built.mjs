// Lets `npm test` and `npm run demo` work on a fresh clone: `npm ci` installs and builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (existsSync('node_modules/esbuild')) await import('./bundle.mjs');
else execSync('npm ci --include=dev', { stdio: 'inherit' });
