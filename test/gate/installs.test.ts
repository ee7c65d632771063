import { expect, test } from 'vitest';
import { onlyInstalls, withPackagesInPlace } from '../../src/execution/workspace/worktree/installs.ts';

test.each([
  'npm ci',
  'CI=1 npm  ci 2>&1 | tail -5 # then make',
  'python3 -m venv .venv && . .venv/bin/activate && .venv/bin/pip install "a; python_version > \'3\'"',
  'set -e\n(cd web || exit\npnpm install\n)',
  '. "$HOME/.nvm/nvm.sh"; yarn',
])('%j only installs, so another task may have its result', (setup) => expect(onlyInstalls(setup)).toBe(true));

test.each([
  'npm ci && docker compose up -d',
  'npm ci & docker compose up -d',
  'echo `./seed-database`',
  'DATABASE="$(createdb-for-test)" npm ci',
  '. ./scripts/start-services.sh',
  'npm ci && echo $HEELER_PORT > .port',
  'npm ci "',
])('%j must run for each task', (setup) => expect(onlyInstalls(setup)).toBe(false));

test.each([
  ['npm ci', 'npm install --no-save'],
  ['cd web && CI=1 npm ci --silent && make # npm ci', 'cd web && CI=1 npm install --no-save --silent && make # npm ci'],
  ['npm install --no-package-lock; make', 'npm install --no-package-lock; make'],
  ['test -d node_modules || (npm ci && make)', null],
  ['./patch.sh && npm ci', null],
  ['npm install left-pad', null],
  ['make setup', null],
])('with its packages in place, %j becomes %j', (setup, script) => expect(withPackagesInPlace(setup)).toBe(script));
