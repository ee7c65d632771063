import { type ChildProcess, spawn } from 'node:child_process';

/** Each holds off idle sleep while `cat` runs, and `cat` ends with the daemon, whose pipe it reads. */
const INHIBITORS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=idle', '--who=heeler', '--why=Agents are at work', 'cat'],
};

/** Keeps the machine from idle sleep, where the system has a command for that. */
export class KeepAwake {
  private inhibitor: ChildProcess | null = null;

  set(isWanted: boolean): void {
    const [program, ...args] = INHIBITORS[process.platform] ?? [];
    if (!program || isWanted === (this.inhibitor !== null)) return;
    this.inhibitor?.stdin?.end();
    this.inhibitor = isWanted
      ? spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {})
      : null;
    this.inhibitor?.stdin?.on('error', () => {});
  }
}
