import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onLines } from '../../src/interfaces/socket/protocol.ts';
import { Home } from '../../src/platform/system/home.ts';
import { kill, World } from '../support/world.ts';
import { commandOf } from './runs.ts';

const RESTART_TIMEOUT_MS = 60_000;

/** A built daemon that serves many scenarios. It is called through its socket, since a CLI process costs more. */
export class Daemon {
  readonly world = new World({ files: {} });
  readonly home = new Home(this.world.home);
  private readonly socketKey: string;
  private isStopped = false;

  constructor(cli: string) {
    this.world.configure({
      // So that only the workspaces' own care protects the user.
      confine: false,
      concurrency: 100,
      check_concurrency: 100,
      watchdog: { backoff: '1ms', max_deaths: 2, max_recoveries: 100 },
      gate: { max_failures: 2 },
      merge: { max_conflicts: 2, style: process.env.STYLE ?? 'squash' },
      agents: { scripted: { command: ['/bin/sh', '-c', commandOf('agent')] } },
    });
    this.world.cli = cli;
    execFileSync(process.execPath, [cli, 'up'], { env: this.world.env, cwd: this.world.root });
    this.socketKey = JSON.parse(readFileSync(this.home.socketKey, 'utf8'));
  }

  /** Resolves with `result` or `error`. If the daemon is killed meanwhile, it asks the next one. */
  async call(method: string, params: object, { cwd = '/', env = this.world.env } = {}) {
    const { socketKey } = this;
    const request = JSON.stringify({ method, params, key: randomUUID(), cwd, env, socketKey, installedAt: 0 });
    for (let waited = 0; waited < RESTART_TIMEOUT_MS && !this.isStopped; waited += 50) {
      const reply = await this.send(request);
      if (reply) return reply;
      await sleep(50);
    }
    return { error: 'the daemon does not answer' };
  }

  /** Its guardian starts it again. */
  async kill(): Promise<void> {
    kill((await this.call('status', {})).result.pid);
  }

  async stop({ keepFolder }): Promise<void> {
    this.isStopped = true;
    await (keepFolder ? this.world.heeler('down', '--kill') : this.world.destroy());
  }

  private send(request: string): Promise<{ result?; error?: string } | null> {
    return new Promise((resolve) => {
      const socket = connect(this.home.socket);
      onLines(socket, (line) => {
        resolve(JSON.parse(line));
        socket.destroy();
      });
      socket.on('error', () => {}).on('close', () => resolve(null));
      socket.write(`${request}\n`);
    });
  }
}
