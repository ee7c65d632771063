// npm's `prepare` step: builds dist/ after `npm ci`, before `npm pack`, and during an install from git.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;

// For `npm install -g git+…`, npm 11 runs a nested global install in a temporary clone. It leaves a link to that
// clone where the package belongs, and then deletes the clone.
if (env.npm_config_global === 'true' && env._PACOTE_NO_PREPARE_) {
  const link = join(env.npm_config_global_prefix, 'lib/node_modules', env.npm_package_name);
  if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(link) === realpathSync('.')) {
    unlinkSync(link);
    mkdirSync(link);
  }
}

// The same nested install skips the dev dependencies.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --include=dev --ignore-scripts', { stdio: 'inherit' });
}
await import('./bundle.mjs');
