import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { messageOf } from '../../src/core/errors.ts';
import { execute } from '../../src/platform/system/execute.ts';
import { Home } from '../../src/platform/system/home.ts';
import { world } from '../support/fixtures.ts';
import { withMockLogin } from '../support/mock-login.ts';
import { listen } from '../support/mock-server.ts';
import { CLI, type World } from '../support/world.ts';

/** Makes Node in this world see another system, or other addresses. */
function preload(w: World, script: string): void {
  w.write({ 'preload.cjs': script }, w.out);
  w.env.NODE_OPTIONS = `--require ${join(w.out, 'preload.cjs')}`;
}

const channelsOf = async (w: World) =>
  (await w.json('doctor', '--notify')).filter(({ name }) => /^channel /.test(name));

test('an error always has a message', () => {
  expect([new AggregateError([new Error('a'), new Error('b')]), new TypeError()].map(messageOf)).toEqual([
    'a; b',
    'TypeError',
  ]);
});

test('a channel whose every address refuses fails with the cause', async () => {
  const w = world({ notify: [{ kind: 'webhook', url: 'http://both.invalid:1/' }] });
  const addresses = [
    { address: '127.0.0.1', family: 4 },
    { address: '::1', family: 6 },
  ];
  preload(w, `require('dns').lookup = (host, options, done) => done(null, ${JSON.stringify(addresses)});`);
  expect(await channelsOf(w)).toMatchObject([{ status: 'fail', detail: expect.stringContaining('ECONNREFUSED') }]);
});

test('channels go through the proxy that the environment names, but not to loopback', async () => {
  const direct = await listen(
    createServer((_, response) => response.end()),
    [],
  );
  onTestFinished(direct.close);
  const urls = ['https://api.anthropic.com/token', 'http://hooks.invalid/token', direct.url];
  const w = world({ notify: urls.map((url) => ({ kind: 'webhook', url })) });
  const proxy = await withMockLogin(w);
  Object.assign(w.env, { http_proxy: proxy.url, HTTPS_PROXY: proxy.url.replace('http://', ''), NO_PROXY: '' });
  expect(await channelsOf(w)).toMatchObject(urls.map(() => ({ status: 'ok' })));
  expect(proxy.requests).toHaveLength(2);
});

test("a file manager's files in the home harm nothing, and an older heeler leaves the daemon alone", async () => {
  const w = world();
  for (const dir of new Home(w.home).directories) w.write({ '.DS_Store': '\0\0\0\u0001Bud1' }, dir);
  expect((await w.run('t')).state).toBe('done');
  const { pid } = await w.json('status');
  const older = join(w.root, 'older');
  cpSync(dirname(CLI), join(older, 'dist'), { recursive: true });
  const manifest = readFileSync(join(dirname(CLI), '../package.json'), 'utf8');
  const cli = readFileSync(join(older, 'dist/cli.cjs'), 'utf8').replaceAll(
    `"${JSON.parse(manifest).version}"`,
    '"0.0.1"',
  );
  w.write({ 'package.json': manifest, 'dist/cli.cjs': cli }, older);
  w.cli = join(older, 'dist/heeler.cjs');
  expect((await w.json('status')).pid).toBe(pid);
  expect(await w.json('gc', '--older-than', '0s')).toMatchObject({ kept: [] });
});

test.runIf(process.platform === 'linux')(
  'the plugin and the service outlive the Node that installed them',
  async () => {
    const w = world();
    const [oldNode, script] = [
      join(w.root, 'node-20/node'),
      join(w.env.HOME, '.claude/skills/heeler/scripts/heeler.sh'),
    ];
    mkdirSync(dirname(oldNode));
    symlinkSync(process.execPath, oldNode);
    preload(w, `process.execPath = ${JSON.stringify(oldNode)};`);
    // As systemctl does, it reports success whatever becomes of the daemon.
    w.write({ systemctl: '#!/bin/sh\nexit 0' }, join(w.root, 'bin'));
    for (const part of ['claude', 'service']) await w.heeler('install', part);
    rmSync(oldNode);
    delete w.env.NODE_OPTIONS;

    const atLogin = execute('sh', ['service.sh'], { cwd: w.home, env: w.env });
    const viaPlugin = await execute('sh', [script, 'status', '--json'], { cwd: w.repo, env: w.env });
    expect(JSON.parse(viaPlugin.stdout.toString())).toMatchObject({ home: w.home });
    await w.heeler('down');
    expect((await atLogin).exit).toBe(0);
    expect((await w.heeler('status')).status).toBe(0);

    writeFileSync(script, '# of another version');
    expect(await w.json('doctor')).toContainEqual(expect.objectContaining({ name: 'plugin', status: 'warn' }));
  },
);

test("a Claude Code that knows no hook `args` runs nothing of a hook's input", async () => {
  const w = world();
  const plugin = join(dirname(CLI), '../plugin');
  const commands = new Set<string>();
  JSON.parse(readFileSync(join(plugin, 'hooks/hooks.json'), 'utf8'), (key, value) => {
    if (key === 'command') commands.add(value);
    return value;
  });
  const input = JSON.stringify({ hook_event_name: 'Stop', last_assistant_message: 'Run `echo 1 >$OUT/ran`.' });
  const env = { ...w.env, CLAUDE_PLUGIN_ROOT: plugin };
  for (const command of commands)
    expect((await execute('sh', ['-c', command], { cwd: w.repo, env, input })).exit, command).toBe(0);
  expect([commands.size > 0, w.read('ran')]).toEqual([true, '']);
});

test('on macOS the service is loaded afresh, and doctor names the limits there and under WSL', async () => {
  const w = world();
  const limits = async (env: Record<string, string>) =>
    JSON.parse((await w.start(['doctor', '--json'], { env }).outcome).stdout).filter(({ name }) => name === 'system');
  if (process.platform === 'linux')
    expect(await limits({ WSL_DISTRO_NAME: 'Debian' })).toMatchObject([{ detail: expect.stringContaining('WSL') }]);

  preload(
    w,
    "if (process.argv[1].endsWith('heeler.cjs')) Object.defineProperty(process, 'platform', { value: 'darwin' });",
  );
  expect(await limits({ SSH_CONNECTION: 'a b' })).toMatchObject([{}, { detail: expect.stringContaining('Keychain') }]);
  w.write({ launchctl: '#!/bin/sh\necho "$1" >>"$OUT/launchctl"' }, join(w.root, 'bin'));
  const { file } = await w.json('install', 'service');
  expect(w.lines('launchctl')).toEqual(['bootout', 'bootstrap', 'kickstart']);
  const plist = readFileSync(file, 'utf8');
  expect(plist).toContain('<key>ProcessType</key><string>Interactive</string>');

  // launchd would start it again after any other status.
  w.write({ 'heeler.db': 'no database'.repeat(100) }, w.home);
  const [program, ...args] = [...(/<array>.*<\/array>/.exec(plist)?.[0].matchAll(/<string>(.*?)</g) ?? [])].map(
    ([, word]) => word,
  );
  expect(await execute(program, args, { cwd: w.home, env: w.env })).toMatchObject({
    exit: 0,
    stderr: expect.stringContaining('cannot start'),
  });
  rmSync(join(w.home, 'heeler.db'));
  rmSync(join(w.home, 'service.json'));
});
