import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { init } from '../../src/interfaces/offline/init.ts';
import { gateOfCheckout } from '../../src/platform/config/gate-source.ts';
import { loadConfig } from '../../src/platform/config/load.ts';
import { parseAddress } from '../../src/platform/git/address.ts';
import { Git } from '../../src/platform/git/git.ts';
import { homeOf } from '../support/fixtures.ts';
import { World } from '../support/world.ts';

let w: World;
beforeAll(() => {
  w = new World({ files: { '.github/PULL_REQUEST_TEMPLATE.md': '\uFEFF## Why\r\n\r\n' } });
});
afterAll(() => w.remove());

function configure(toml: string, remotes: Record<string, string>, more = '') {
  const sections = Object.entries(remotes).map(([name, url]) => `[remote "${name}"]\nurl = ${url}\n`);
  w.write({ 'heeler.toml': toml, '.git/config': sections.join('') + more });
  return loadConfig(homeOf(w), w.repo);
}

test.each([
  ['git@github.com:acme/app.git', 'github.com https://github.com acme/app'],
  ['https://GitHub.com/acme/app/', 'github.com https://github.com acme/app'],
  ['ssh://git@ssh.github.com:443/acme/app.js.git', 'github.com https://github.com acme/app.js'],
  ['git@github.com-work:acme/app', 'github.com https://github.com acme/app'],
  ['http://me:secret@10.0.0.1:3000/git/acme/app.git', '10.0.0.1 http://10.0.0.1:3000/git acme/app'],
  ['https://example.org/app.git', ''],
])('the remote %s', (url, expected) => expect(Object.values(parseAddress(url) ?? {}).join(' ')).toBe(expected));

const [MINE, THEIRS] = ['git@github.com:me/app.git', 'https://github.com/acme/app'];

test.each([
  [
    'GitHub',
    '',
    { origin: THEIRS },
    '',
    {
      forge: { kind: 'github', url: 'https://github.com', repo: 'acme/app', headRepo: 'acme/app' },
      pullTemplate: '## Why',
    },
  ],
  [
    'a fork',
    '',
    { origin: MINE, upstream: THEIRS },
    '',
    { upstream: 'upstream', forge: { repo: 'acme/app', headRepo: 'me/app' } },
  ],
  [
    'a fork that gh was told to use',
    '',
    { origin: MINE, upstream: THEIRS },
    '[remote "origin"]\ngh-resolved = base',
    { forge: { repo: 'me/app' } },
  ],
  [
    'a fork beside origin',
    '[merge]\nremote = "fork"',
    { origin: THEIRS, fork: MINE },
    '[branch "main"]\nremote = origin',
    { upstream: 'origin' },
  ],
  [
    'an upstream on another server',
    '',
    { origin: MINE, upstream: 'https://example.org/a/b' },
    '',
    { forge: { repo: 'me/app' } },
  ],
  [
    'a short name',
    '',
    { origin: 'gh:acme/app' },
    '[url "https://github.com/"]\ninsteadOf = gh:',
    { forge: { url: 'https://github.com' } },
  ],
  [
    'Codeberg',
    'token_env = "T"',
    { origin: 'git@codeberg.org:a/b' },
    '',
    { forge: { kind: 'gitea', url: 'https://codeberg.org' } },
  ],
  [
    'Gitea with no token',
    'kind = "gitea"',
    { origin: 'git@example.org:a/b' },
    '',
    { pullFault: expect.stringContaining('token_env') },
  ],
  [
    'another kind than the remote',
    'kind = "gitea"\ntoken_env = "T"',
    { origin: THEIRS },
    '',
    { pullFault: expect.stringContaining('set url') },
  ],
  ['an unknown server', '', { origin: 'git@example.org:a/b' }, '', { pullFault: expect.stringContaining('set kind') }],
  [
    'a folder',
    '',
    { origin: '/srv/git/app.git' },
    '',
    { pullFault: expect.stringContaining('no repository on a forge') },
  ],
  ['no remote', '', {}, '', { pullFault: expect.stringContaining('no remote "origin"') }],
])('where pull requests go: %s', async (_, toml, remotes, more, expected) => {
  const config = configure(`[forge]\n${toml}`, remotes, more);
  const { route } = await gateOfCheckout({ home: homeOf(w), git: new Git(w.repo, w.env), config, folders: [] });
  expect([config.merge.via, route]).toMatchObject(['pr', expected]);
});

test.each([
  [
    'token_env = "ghp_pastedbymistake0123456789abcdefghijkl"',
    /token_env must be the name of a variable that holds the token$/,
  ],
  ['url = "https://me:secret@example.org"', /url must be an address.* no password in it$/],
  ['url = "example.org"', /url must be an address/],
  ['kind = "gitlab"', /must be one of "github", "gitea"/],
  ['poll = 30', /forge\.poll/],
  ['trusted = ["ann, bob"]', /must be one login/],
  ['max_round = 3', /the nearest is "forge.max_rounds"/],
])('%s is refused', (line, message) => expect(() => configure(`[forge]\n${line}`, {})).toThrow(message));

test.each([
  [THEIRS, { merge: false }],
  ['http://127.0.0.1:3000/acme/app.git', { kind: 'gitea', url: 'http://127.0.0.1:3000', token_env: 'FORGE_TOKEN' }],
  ['git@gitlab.com:acme/app.git', undefined],
  ['/srv/git/app.git', undefined],
])('init writes the table, commented, if %s is a forge', async (origin, expected) => {
  configure('', { origin });
  rmSync(join(w.repo, 'heeler.toml'));
  const { file } = await init(homeOf(w), w.repo, w.env);
  expect(loadConfig(homeOf(w), w.repo).forge).toBeUndefined();
  const table = /^# \[forge\][\s\S]*/m.exec(readFileSync(file, 'utf8'))?.[0].replace(/^# /gm, '');
  expect(configure(table ?? '', {}).forge).toEqual(expected && expect.objectContaining(expected));
});

test('doctor names a token that is missing', async () => {
  configure('[forge]\nkind = "gitea"\ntoken_env = "HEELER_NO_SUCH_TOKEN"', { origin: 'http://127.0.0.1:1/a/b' });
  const finding = (await w.json('doctor')).find(({ name }) => name === 'forge');
  expect(finding).toMatchObject({
    status: 'fail',
    detail: expect.stringContaining('HEELER_NO_SUCH_TOKEN is set neither'),
  });
});
