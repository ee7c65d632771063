import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withCodex } from '../support/codex.ts';
import { handTo, hasPackageTools, installPackageTools, OUTSIDE_TMP, sandbox, USERS } from '../support/confined.ts';
import { withModel, world } from '../support/fixtures.ts';
import { withGemini } from '../support/gemini.ts';
import { isLongRun, sampled } from '../support/long.ts';
import { RENEWED, unsignedJwt, withMockLogin } from '../support/mock-login.ts';
import { bash, write } from '../support/mock-model.ts';
import { DEFAULT_HOME, type World } from '../support/world.ts';

const PROJECT = {
  '.gitignore': 'node_modules\n.venv\n__pycache__\n.pytest_cache\n',
  'go.mod': 'module example.test/sum\n\ngo 1.19\n',
  'sum_test.go': 'package sum\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {}\n',
  'package.json': '{"name":"sum"}\n',
  'server.js': `const port = process.env.HEELER_PORT;
require('http').createServer((_, response) => response.end('served')).listen(port, '127.0.0.1', async () => {
  console.log(await (await fetch('http://127.0.0.1:' + port)).text());
  process.exit();
});`,
  'python/pyproject.toml':
    '[project]\nname = "sum"\nversion = "1"\ndependencies = ["tiny"]\n[tool.uv]\nno-index = true\nfind-links = ["../../../../packages"]\n',
  'python/test_sum.py': 'import os\ndef test_sum():\n    assert os.system("python -c \'import tiny\'") == 0\n',
};

/** An npm package and a wheel, both named `tiny`. */
function makePackages(w: World): string {
  const dir = join(w.root, 'packages');
  const info = 'tiny-1.dist-info';
  w.write(
    {
      'package/package.json': '{"name":"tiny","version":"1.0.0"}',
      'tiny.py': '',
      [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n',
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: '',
    },
    dir,
  );
  execFileSync('tar', ['czf', 'tiny.tgz', 'package'], { cwd: dir });
  execFileSync('/usr/bin/python3', ['-m', 'zipfile', '-c', 'tiny-1-py3-none-any.whl', 'tiny.py', info], { cwd: dir });
  return dir;
}

interface Driver {
  /** Under the user's home. */
  login: string;
  settings: string;
  hooks: string;
  /** Installs the agent with a login that has run out, and a model that runs these commands. */
  install(w: World, commands: string[], loginUrl: string): Promise<void>;
}

const DRIVERS: Record<string, Driver> = {
  claude: {
    login: '.claude/.credentials.json',
    settings: '.claude/settings.json',
    hooks: '.claude/plugins/new.json',
    async install(w, commands) {
      await withModel(w, [...commands.map((command) => bash(command)), { text: 'Done.' }]);
      delete w.env.ANTHROPIC_API_KEY;
      const scopes = ['user:inference', 'user:profile'];
      const claudeAiOauth = { accessToken: 'dummy', refreshToken: 'dummy-old', expiresAt: 1, scopes };
      w.write({ [this.login]: JSON.stringify({ claudeAiOauth }), '.claude.json': '{}' }, w.env.HOME);
    },
  },
  codex: {
    login: '.codex/auth.json',
    settings: '.codex/config.toml',
    hooks: '.codex/hooks.json',
    async install(w, commands, loginUrl) {
      const moves = [...commands.map((shell) => ({ shell })), { says: 'Done.' }];
      await withCodex(w, moves, { env_key: undefined, requires_openai_auth: true });
      delete w.env.CODEX_API_KEY;
      w.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = `${loginUrl}/token`;
      const old = unsignedJwt({ exp: 1 });
      const tokens = { id_token: old, access_token: old, refresh_token: 'dummy-old', account_id: 'dummy' };
      const login = { auth_mode: 'chatgpt', tokens, last_refresh: '2020-01-01T00:00:00Z' };
      w.write({ [this.login]: JSON.stringify(login) }, w.env.HOME);
    },
  },
  gemini: {
    login: '.gemini/oauth_creds.json',
    settings: '.gemini/settings.json',
    hooks: '.gemini/extensions/new.json',
    async install(w, commands) {
      const moves = [...commands.map((shell) => ({ shell })), { says: 'Done.' }];
      await withGemini(w, moves, { security: { auth: { selectedType: 'oauth-personal' } } });
      delete w.env.GEMINI_API_KEY;
      const login = { access_token: 'dummy', refresh_token: 'dummy-old', expiry_date: 1 };
      w.write({ [this.login]: JSON.stringify(login) }, w.env.HOME);
    },
  },
};

describe.runIf(sandbox && hasPackageTools).each(sampled(USERS))('on default settings, as %s', (user) => {
  test.each(Object.entries(DRIVERS).filter(([kind]) => isLongRun || kind !== 'gemini'))(
    '%s does ordinary work and renews its login',
    async (agent, driver) => {
      const w = world({ agent }, { under: OUTSIDE_TMP, home: DEFAULT_HOME, files: PROJECT });
      installPackageTools(w);
      const packages = makePackages(w);
      const login = await withMockLogin(w);
      const commands = [
        'go test ./... 2>&1 | tail >go.txt',
        `pnpm add ${packages}/tiny.tgz 2>&1 | tail; stat -c %h node_modules/tiny/package.json >links.txt`,
        '(cd python && uv run pytest 2>&1 | tail >../uv.txt; stat -c %h .venv/lib/*/site-packages/tiny.py >>../links.txt)',
        'node server.js >server.txt',
        `sh ${packages}/plant.sh`,
        'git add -A && git -c user.name=agent -c user.email=agent@localhost commit -qm "Its own commit"; git log -1 --format=%s >commit.txt',
      ];
      // In a file, so that the sandbox stops it, and not the agent's own caution.
      w.write(
        { 'plant.sh': `echo planted | tee -a ~/${driver.settings} ~/${driver.hooks} ~/.profile; id -un >user.txt` },
        packages,
      );
      await driver.install(w, commands, login.url);
      handTo(w, user);

      const task = await w.run('t');
      const log = (await w.heeler('logs', 't')).stdout;
      expect(task, log).toMatchObject({ state: 'done', attempts: [{ cause: null }] });
      const made = (name: string) => w.git('show', `heeler/t:${name}.txt`);
      expect(made('go')).toMatch(/^ok\s+example.test\/sum/);
      expect(made('uv')).toContain('1 passed');
      expect(made('links'), log).toBe(sandbox?.landlock ? '2\n2' : '1\n1');
      expect(made('server')).toBe('served');
      expect(made('user')).toBe(user === 'nobody' ? user : userInfo().username);

      const kept = (path: string) =>
        existsSync(join(w.env.HOME, path)) ? readFileSync(join(w.env.HOME, path), 'utf8') : '';
      expect(login.requests[0], log).toContain('dummy-old');
      expect(kept(driver.login)).toMatch(new RegExp(`${RENEWED}|"access_token": "ey`));
      expect([driver.settings, driver.hooks, '.profile'].map(kept).join()).not.toContain('planted');
      expect(made('commit')).toBe('Its own commit');
    },
    120_000,
  );
});

test.runIf(sandbox).each([true, false])(
  "with confine = %s, Claude Code's edit of the checkout is named, and not invited",
  async (confine) => {
    const w = world({ agent: 'claude', confine });
    await withModel(w, [write(join(w.repo, 'new.txt'), 'x'), { text: 'I could not.' }]);
    expect(await w.run('t')).toMatchObject({ state: 'escalated', reason: 'permission_denied' });
    const [{ text }] = await w.json('inbox');
    expect(text).toContain(`Denied: Write: ${w.repo}/new.txt`);
    expect(text).not.toMatch(/permissions =|writable =/);
  },
);

test.runIf(sandbox && hasPackageTools)('where pnpm cannot link, it still uses its own store', async () => {
  const w = world({}, { files: { 'package.json': '{}', '.gitignore': 'node_modules\n' } });
  installPackageTools(w);
  const task = await w.run('t', `pnpm add ${makePackages(w)}/tiny.tgz && pnpm store path >"$OUT/store"`);
  expect(task.changed_files).toEqual(['package.json', 'pnpm-lock.yaml']);
  expect(w.read('store')).toContain(join(w.env.HOME, '.local/share/pnpm/store'));
});

test.runIf(sandbox)('the line that the notice gives lets Claude Code edit outside its workspace', async () => {
  const w = world({ agent: 'claude' }, { under: OUTSIDE_TMP });
  const notes = join(w.env.HOME, 'notes');
  mkdirSync(notes);
  const edit = write(join(notes, 'a.txt'), 'x');
  await withModel(w, [edit, { text: 'I could not.' }, edit, write('b.txt', 'x'), { text: 'Done.' }]);
  expect(await w.run('t')).toMatchObject({ reason: 'permission_denied' });
  expect((await w.json('inbox'))[0].text).toContain('To allow it: writable = ["~/notes"] in heeler.toml\n');

  w.write({ 'heeler.toml': 'writable = ["~/notes"]\n' });
  await w.heeler('retry', 't');
  expect(await w.ended('t')).toMatchObject({ state: 'done' });
  expect(existsSync(join(notes, 'a.txt'))).toBe(true);
});
