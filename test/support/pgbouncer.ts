import { spawn } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../src/platform/system/port.ts';
import { findProgram } from '../../src/platform/system/programs.ts';

const program = findProgram('pgbouncer', { PATH: `${process.env.PATH}:/usr/sbin` });

export const hasPgBouncer = program !== null;

/** Puts a session pool with default settings before the database, until the test ends. Returns the URL through it. */
export async function throughPgBouncer(url: string): Promise<string> {
  const [address, port] = [new URL(url), await freePort()];
  const dir = mkdtempSync(join(tmpdir(), 'heeler-pgbouncer-'));
  chmodSync(dir, 0o755);
  writeFileSync(join(dir, 'users'), `"${address.username}" ""\n`);
  const settings = [
    '[databases]',
    `* = host=${address.hostname} port=${address.port}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = trust',
    `auth_file = ${dir}/users`,
  ];
  writeFileSync(join(dir, 'ini'), `${settings.join('\n')}\n`);
  // It refuses to run as root.
  const child = spawn(program as string, [...(process.getuid?.() === 0 ? ['--user=nobody'] : []), join(dir, 'ini')]);
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(dir, { recursive: true });
  });
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  await expect.poll(() => log).toContain('process up');
  address.port = String(port);
  return address.href;
}
