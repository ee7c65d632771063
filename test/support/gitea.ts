import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../../src/platform/system/port.ts';
import { findProgram } from '../../src/platform/system/programs.ts';

export const GITEA = findProgram('gitea', process.env, []);

/** `owner` runs the site. The others have no rights to a repository until they are given some. */
const USERS = ['owner', 'bot', 'writer', 'stranger'];

const settings = (dir: string, port: number) => `
WORK_PATH = ${dir}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = ${process.getuid?.() === 0}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${join(dir, 'gitea.db')}
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
JWT_SIGNING_ALGORITHM = HS256
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

/** A real Gitea on loopback, with a token for each user. */
export async function startGitea() {
  const [dir, port] = [mkdtempSync(join(tmpdir(), 'heeler-gitea-')), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const options = { cwd: dir, env: { HOME: join(dir, 'home'), PATH: `${dirname(GITEA)}:/usr/bin:/bin` } };
  const where = ['--config', join(dir, 'app.ini'), '--work-path', dir];
  const cli = (...args: string[]) => promisify(execFile)(GITEA, [...where, ...args], options);
  const password = randomBytes(16).toString('hex');
  const account = (username: string) => ({ username, password, email: `${username}@example.invalid` });
  mkdirSync(options.env.HOME);
  writeFileSync(join(dir, 'app.ini'), settings(dir, port));
  await cli('migrate');
  const flags = Object.entries(account('owner')).map(([name, value]) => `--${name}=${value}`);
  await cli('admin', 'user', 'create', '--admin', '--must-change-password=false', ...flags);

  // It leads a process group, so that its git children and their hooks end with it.
  const server = spawn(GITEA, [...where, 'web'], { ...options, detached: true, stdio: 'ignore' });
  const exited = once(server, 'exit');
  const kill = () => server.exitCode === null && server.signalCode === null && process.kill(-server.pid, 'SIGKILL');
  process.on('exit', kill);

  const tokens: Record<string, string> = {};
  async function api(user: string, method: string, path: string, body?: object) {
    const authorization = tokens[user] ? `token ${tokens[user]}` : `Basic ${btoa(`${user}:${password}`)}`;
    const headers = { 'content-type': 'application/json', authorization };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : null;
  }
  while (!(await fetch(`${url}/api/healthz`).catch(() => null))?.ok) {
    if (server.exitCode !== null) throw new Error('Gitea did not start');
    await sleep(50);
  }
  for (const user of USERS) {
    if (user !== 'owner') await api('owner', 'POST', '/admin/users', { ...account(user), must_change_password: false });
    tokens[user] = (await api(user, 'POST', `/users/${user}/tokens`, { name: 'test', scopes: ['all'] })).sha1;
  }
  return {
    url,
    tokens,
    api,
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Takes a repository's jobs from Gitea Actions, as a runner does, and reports what `run` makes of each commit. */
export async function startRunner(gitea: Gitea, repo: string, run: (commit: string) => Promise<[boolean, string]>) {
  const { token } = await gitea.api('owner', 'POST', `/repos/${repo}/actions/runners/registration-token`);
  const headers = { 'content-type': 'application/json' };
  const call = async (name: string, body: object) => {
    const address = `${gitea.url}/api/actions/runner.v1.RunnerService/${name}`;
    return (await fetch(address, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  };
  const { runner } = await call('Register', { name: 'test', token, labels: ['test'], version: '1' });
  Object.assign(headers, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });
  let isOn = true;
  const serving = (async () => {
    for (; isOn; await sleep(200)) {
      const { task } = await call('FetchTask', {});
      if (!task) continue;
      const [[passes, log], time] = [await run(task.context.sha), new Date().toISOString()];
      const rows = log.split('\n').map((content) => ({ time, content }));
      await call('UpdateLog', { taskId: task.id, index: 0, rows, noMore: true });
      await call('UpdateTask', {
        state: { id: task.id, result: `RESULT_${passes ? 'SUCCESS' : 'FAILURE'}`, stoppedAt: time },
      });
    }
  })();
  return () => {
    isOn = false;
    return serving;
  };
}
