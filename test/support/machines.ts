import { join } from 'node:path';
import { kill, World } from './world.ts';

/** Several scratch users, each a host, with one database and one bare remote. Only the first has a checkout of it. */
export class Machines {
  readonly all: World[];
  readonly remote: string;
  private readonly settings = new Map<World, Record<string, unknown>>();

  constructor(
    readonly url: string,
    names: string[],
    settings: Record<string, unknown> = {},
  ) {
    this.all = names.map(() => new World());
    const [first] = this.all;
    this.remote = join(first.root, 'remote.git');
    first.git('init', '--quiet', '--bare', '--initial-branch=main', this.remote);
    first.git('remote', 'add', 'origin', this.remote);
    first.git('push', '--quiet', 'origin', 'main');
    for (const [index, host] of names.entries()) {
      // Scripts, gates and records are shared, and say on which host they run.
      Object.assign(this.all[index].env, { OUT: first.out, WHERE: host, MACHINE: this.all[index].root });
      this.configure(this.all[index], { database: url, host, ...settings });
    }
  }

  /** Lays these over the host's settings so far. */
  configure(host: World, settings: Record<string, unknown>): void {
    this.settings.set(host, { ...this.settings.get(host), ...settings });
    host.configure(this.settings.get(host) ?? {});
  }

  async up(): Promise<World[]> {
    for (const host of this.all) await host.json('up');
    return this.all;
  }

  /** Git in the remote. */
  git(...args: string[]): string {
    return this.all[0].git('--git-dir', this.remote, ...args);
  }

  branches(): string[] {
    return this.git('for-each-ref', '--format=%(refname:short)').split('\n');
  }

  /** As a power cut would: the daemon, its guardian and its agents. */
  async powerOff(host: World): Promise<void> {
    const find = () => host.processes(`MACHINE=${host.root}`);
    for (let pids = await find(); pids.length > 0; pids = await find())
      for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const pid of pids) kill(pid, signal);
  }

  async destroy(): Promise<void> {
    for (const host of this.all) await this.powerOff(host);
    for (const host of this.all) host.remove();
  }
}
