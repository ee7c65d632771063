import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EncodedSearch } from '../../src/platform/secrets/encodings.ts';
import { secretsAt } from '../../src/platform/secrets/read-file.ts';
import { secretsAmong, secretsInFile } from '../../src/platform/secrets/values.ts';
import { findProgram } from '../../src/platform/system/programs.ts';
import { byAttempt, WORK } from '../support/fixtures.ts';
import { gitWorld, notice, sh } from '../support/shell.ts';

const VALUE = 'made-up-7c1f';
const SHAPED = `ghp_${'x7Qa'.repeat(9)}`;
const MERGE = ['--merge', '--check', 'true'];
const COMMIT = 'git add -A; git commit -qm more';

function withCopiedSecret(settings = {}) {
  const w = gitWorld({ copy: ['.env'], ...settings }, { files: { '.gitignore': '.env\n' } });
  w.write({ '.env': `DB_PASSWORD=${VALUE}\nPOSTGRES_PASSWORD=postgres\nREGION=north-east-7\n` });
  return w;
}

test.each([
  ['dotenv', '.env', `export API_TOKEN='${VALUE}' # note`],
  ['dotenv, saved on Windows', '.env', `\ufeffAPI_TOKEN=${VALUE}\r\n\r\nOTHER=1\r\n`],
  ['a URL', '.env', `DATABASE_URL=postgres://app:${VALUE}@db/app`],
  ['JSON', 'local.json', `{"db": {"user": "some-user-1", "clientSecret": "${VALUE}"}}`],
  ['YAML', 'secrets.yml', `db:\n  password: ${VALUE}\n  host: db-host-1\n`],
  ['npm settings', '.npmrc', `//npm.example/:_authToken=${VALUE}\n`],
  ['XML', 'settings.xml', `<server><password>${VALUE}</password></server>`],
  ['nested JSON', 'local.json', `{"db":{"password":"${VALUE}"}}`],
  ['a JSON list', 'local.json', `{"apiKeys": [\n  "${VALUE}"\n]}`],
  ['a connection string', 'local.json', `{"Default": "Server=db-1;Password=${VALUE};Pooling=true"}`],
  ["a URL's query", '.env', `FEED=https://feed.example/?api_key=${VALUE}&page=2`],
  ['XML attributes', 'web.config', `<add key="ApiPassword" value="${VALUE}"/>`],
  ['a YAML block', 'secrets.yml', `token: >-\n  ${VALUE}\n`],
  ['a YAML list of variables', 'pod.yml', `- name: DB_PASSWORD\n  value: ${VALUE}\n`],
  ['a short name', '.env', `MYSQL_PWD=${VALUE}`],
  ['a file of one word', 'config/master.key', `${VALUE}\n`],
])('a secret is found in %s', (_, path, text) => {
  expect([...secretsInFile(path, text).keys()]).toEqual([VALUE]);
});

test('ordinary words, numbers, paths and public values are no secrets', () => {
  const env = {
    POSTGRES_PASSWORD: 'postgres',
    DATABASE_URL: 'postgres://app:password@db/app',
    TOKEN_LIFETIME: '604800',
    SSH_KEY: '/home/a/.ssh/id_ed25519',
    STRIPE_PUBLISHABLE_KEY: 'pk-12345678',
    TOKENIZERS_PARALLELISM: 'not-set-1',
    REGION: 'north-east-7',
    SORT_KEY: 'created_at',
    TOKEN_TTL: '30minutes',
    AWS_KEY_TYPE: 'ed25519',
  };
  expect([...secretsAmong(Object.entries(env))]).toEqual([]);
});

const ODD = 'p@ss/w"rd ~~~?>é9';
const base64 = (text: string) => Buffer.from(text).toString('base64');
const decodedIn = (text: string, secret = ODD) => [
  ...new EncodedSearch([secret, 'another-one-1']).findIn(Buffer.from(text).toString('latin1')).values(),
];

test.each([
  ['base64', base64(ODD)],
  ['a Basic header', `Basic ${base64(`bob:${ODD}`)}`],
  ['base64, after two bytes', base64(`a:${ODD}\n`)],
  ['base64 for URLs', Buffer.from(ODD).toString('base64url')],
  ['base64 in the lines of a diff', base64(`${'-'.repeat(50)}${ODD}`).replace(/.{76}/g, '+  $&\n+  ')],
  ['hex', Buffer.from(ODD).toString('hex')],
  ['hex in capitals', Buffer.from(ODD).toString('hex').toUpperCase()],
  ['a URL', `https://app:${encodeURIComponent(ODD)}@db`],
  ['a form', `${new URLSearchParams({ key: ODD })}`],
  ['JSON', JSON.stringify({ key: ODD })],
  ["PHP's JSON", String.raw`"p@ss\/w\"rd ~~~?>\u00e99"`],
])('an encoded secret is found in %s', (_, text) => {
  for (const before of ['', ' ', '  ', '   ']) expect(decodedIn(before + text)).toContain(ODD);
});

test('the shortest secret is found in base64, and a value that differs only in its last bits is not', () => {
  for (const before of ['', 'a', 'ab']) {
    for (const space of ['', ' ', '  ', '   '])
      expect(decodedIn(space + base64(`${before}k3y-v1`), 'k3y-v1')).toEqual(['k3y-v1']);
    expect(decodedIn(base64(`${before}k3y-v2`), 'k3y-v1')).toEqual([]);
  }
});

test('a large file gives its secrets, also after an edit, but not its columns of data', () => {
  const w = gitWorld();
  const rows = Array.from({ length: 30 }, (_, row) => `{"token": "row-${row}-data"}\n`).join('');
  for (const value of [VALUE, `${VALUE}-new`]) {
    w.write({ state: `${rows}${'\n'.repeat(2 ** 20)}{"password": "${value}"}` });
    expect([...secretsAt(join(w.repo, 'state'))]).toEqual([[value, 'password']]);
  }
});

test('a copied value reaches no commit, channel or record, from the agent, a check or a person', async () => {
  const w = withCopiedSecret({ notify: [{ kind: 'command', command: ['/bin/sh', '-c', 'cat >>"$OUT/channel"'] }] });
  w.script('t', `cat .env; cat >"$OUT/prompt" <"$HEELER_PROMPT_FILE"; ${WORK}heeler done --summary "$(cat .env)"`);
  await w.heeler('run', `Connect with ${VALUE}`, '--id', 't', '--merge', '--check', `cat .env # ${VALUE}`);
  await expect.poll(() => w.read('channel')).toContain('[masked]');
  expect([w.read('prompt'), w.filesIn('main')]).toEqual([`Connect with ${VALUE}`, ['.gitignore', 't.txt']]);
  expect(w.git('log', '--all', '--patch') + w.read('channel')).not.toContain(VALUE);
  await expect.poll(() => sh(w, `grep -rl ${VALUE} "$HEELER_HOME" || true`)).toBe('');
});

test('work that holds a secret fails, and once it is fixed no commit that lands has held it', async () => {
  const w = withCopiedSecret();
  w.env.DEPLOY_TOKEN = 'from-env-91';
  const wrapped = `printf '%50s%s' '' "$DEPLOY_TOKEN" | base64 | fold -w 76 >wrapped`;
  const leak = `cp .env settings; echo "$DEPLOY_TOKEN" >token; base64 <.env >short; ${wrapped}; ${COMMIT}`;
  const task = await w.run(
    't',
    byAttempt(leak, 'rm token short wrapped; echo "postgres in north-east-7" >settings'),
    ...MERGE,
  );
  expect([task.overall, task.retry_count, task.leftovers]).toEqual(['PASS', 1, []]);
  expect(w.read('t.2.prompt')).toContain(
    'DB_PASSWORD in settings, DEPLOY_TOKEN in token, DB_PASSWORD (encoded) in short, DEPLOY_TOKEN (encoded) in wrapped',
  );
  expect(w.git('log', '--all', '--patch')).not.toMatch(/made-up|from-env/);
});

test("a secret in the agent's commit message, or in a commit that it undid, is left behind", async () => {
  const w = withCopiedSecret();
  await w.run('a', `${WORK}git add -A; git commit -qm "Use $(cat .env)"`, ...MERGE);
  await w.run('b', `echo ${SHAPED} >key; ${COMMIT}; rm key; ${WORK}${COMMIT}`, ...MERGE);
  expect(w.filesIn('main')).toEqual(['.gitignore', 'a.txt', 'b.txt']);
  expect(w.git('log', '--all', '--patch')).not.toMatch(/made-up|ghp_/);
});

test('accept does not merge a known secret, until not_secret clears its name', async () => {
  const w = withCopiedSecret({ gate: { max_failures: 1 } });
  await w.run('t', 'cp .env settings', ...MERGE);
  expect(await w.json('accept', 't')).toMatchObject({ state: 'escalated', merged_commit: null });
  expect(await notice(w)).toMatch(/holds a secret: DB_PASSWORD in settings.*not_secret/);
  w.write({ 'heeler.toml': '[gate]\nnot_secret = ["DB_PASSWORD"]\n' });
  expect(await w.json('accept', 't')).toMatchObject({ state: 'done', merged_commit: w.git('rev-parse', 'main') });
});

test("what only has a secret's shape needs review, with or without checks, and accept clears it", async () => {
  const w = gitWorld();
  expect((await w.run('unchecked', `echo ${SHAPED} >fixture`)).reason).toBe('needs_review');
  expect(await w.run('t', `echo ${SHAPED} >fixture`, ...MERGE)).toMatchObject({
    reason: 'needs_review',
    detail: expect.stringContaining('fixture holds what looks like a secret'),
  });
  expect((await w.json('accept', 't')).merged_commit).toBe(w.git('rev-parse', 'main'));
});

test("a secret in a file's name fails, and is masked", async () => {
  const w = withCopiedSecret({ gate: { max_failures: 1 } });
  const task = await w.run('t', `touch cache-${VALUE}.json`, ...MERGE);
  expect(task).toMatchObject({ checks: [{ name: 'secrets' }, {}], changed_files: ['cache-[masked].json'] });
  expect(await notice(w)).toContain('not_secret');
});

test.skipIf(!findProgram('git-crypt', process.env))('a secret that is moved out of git-crypt fails', async () => {
  const w = gitWorld({ gate: { max_failures: 1 } });
  sh(w, `git-crypt init; echo 'vault filter=git-crypt' >.gitattributes; echo API_TOKEN=${VALUE} >vault; ${COMMIT}`);
  expect((await w.run('t', 'mv vault open')).checks).toMatchObject([
    { output: expect.stringContaining('API_TOKEN in open') },
  ]);
});

test('a value that the base holds already raises no alarm', async () => {
  const w = withCopiedSecret();
  w.commit({ '.env.example': `DB_PASSWORD=${VALUE}\n${SHAPED}\n` });
  expect(await w.run('t', 'cp .env.example again; base64 <.env >encoded', ...MERGE)).toMatchObject({
    overall: 'PASS',
    retry_count: 0,
  });
});

test('a secret is found deep in a large file, in a binary one and in one of Git LFS', async () => {
  const w = withCopiedSecret({ gate: { max_failures: 1 } });
  const scripts = { large: '{ seq 3000000; cat .env; } >large', binary: "{ printf '\\0\\1'; cat .env; } >binary" };
  if (findProgram('git-lfs', w.env)) {
    w.commit({ '.gitattributes': 'stored filter=lfs -text\n' });
    sh(w, 'git lfs install');
    Object.assign(scripts, { stored: 'cp .env stored' });
  }
  for (const [file, script] of Object.entries(scripts))
    expect((await w.run(file, script)).checks).toMatchObject([
      { output: expect.stringContaining(`DB_PASSWORD in ${file}`) },
    ]);
});
