import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';

export const hasNamespaces =
  process.getuid?.() === 0 &&
  spawnSync('ip', ['netns', 'list']).status === 0 &&
  spawnSync('unshare', ['--net', 'true']).status === 0;

/** Network namespaces on a bridge in a namespace of its own, so that no packet reaches the machine's network. */
export class Network {
  static readonly HUB = '10.77.0.1';
  private readonly prefix = `heeler-${randomBytes(4).toString('hex')}`;
  private readonly members: string[] = [];

  constructor() {
    this.create('hub');
    this.ip('hub', 'link add bridge0 type bridge', `addr add ${Network.HUB}/24 dev bridge0`, 'link set bridge0 up');
  }

  add(name: string): void {
    this.create(name);
    this.ip(
      'hub',
      `link add to-${name} type veth peer name eth0 netns ${this.prefix}-${name}`,
      `link set to-${name} master bridge0 up`,
    );
    this.ip(name, `addr add 10.77.0.${this.members.length}/24 dev eth0`, 'link set eth0 up');
  }

  /** The start of a command line that runs a program there. */
  inside(name: string): string[] {
    return ['ip', 'netns', 'exec', `${this.prefix}-${name}`];
  }

  /** Its packets vanish, and neither end is told. */
  cutOff(name: string): void {
    this.ip('hub', `link set to-${name} nomaster`);
  }

  reconnect(name: string): void {
    this.ip('hub', `link set to-${name} master bridge0`);
  }

  destroy(): void {
    for (const name of this.members) execFileSync('ip', ['netns', 'delete', `${this.prefix}-${name}`]);
  }

  private create(name: string): void {
    execFileSync('ip', ['netns', 'add', `${this.prefix}-${name}`]);
    this.members.push(name);
    this.ip(name, 'link set lo up');
  }

  private ip(name: string, ...commands: string[]): void {
    execFileSync('ip', ['-n', `${this.prefix}-${name}`, '-batch', '-'], { input: `${commands.join('\n')}\n` });
  }
}
