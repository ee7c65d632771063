import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Environment } from './home.ts';

export const LIMITS = { outputBytes: 128 * 1024 * 1024, errorCharacters: 10_000, ms: 30 * 60_000 };

export interface Execution {
  exit: number | null;
  stdout: Buffer;
  stderr: string;
}

export interface ExecuteOptions {
  cwd: string;
  env: Environment;
  input?: string | Buffer;
  timeout?: number;
}

/** Runs a short command to its end. It gets a session of its own, so it can neither prompt nor catch a Ctrl-C. */
export function execute(
  program: string,
  args: string[],
  { cwd, env, input, timeout }: ExecuteOptions,
): Promise<Execution> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd,
      env,
      detached: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    const capture = new Capture(program, child, timeout, reject);
    let stderr = '';
    child.stdout?.on('data', (chunk: Buffer) => capture.add(chunk));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-LIMITS.errorCharacters);
    });
    // A program need not read its input.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', (error: NodeJS.ErrnoException) =>
      reject(error.code === 'ENOENT' ? cannotStart(program, cwd) : error),
    );
    child.on('close', (exit) => resolve({ exit, stdout: capture.end(), stderr }));
  });
}

/** Runs one of the system's own programs, such as `rm`, whatever anyone's PATH holds. */
export function executeSystemTool(tool: string, args: string[], cwd = '/'): Promise<Execution> {
  return execute('/bin/sh', ['-c', 'command -p "$@"', 'heeler-tool', tool, ...args], { cwd, env: { LC_ALL: 'C' } });
}

export function cannotStart(program: string, cwd: string): Error {
  return new Error(existsSync(cwd) ? `${program} is not installed, or not on PATH` : `${cwd} no longer exists`);
}

/** Gathers a command's output, and ends its process group if it prints too much or takes too long. */
export class Capture {
  private readonly timer: NodeJS.Timeout;
  private readonly chunks: Buffer[] = [];
  private bytes = 0;

  constructor(
    private readonly program: string,
    private readonly leader: ChildProcess,
    timeout = LIMITS.ms,
    private readonly reject: (error: Error) => void,
  ) {
    this.timer = setTimeout(() => this.giveUp(`did not finish in ${timeout / 1000} s`), timeout);
  }

  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.bytes <= LIMITS.outputBytes) this.chunks.push(chunk);
    else this.giveUp('printed more than 128 MiB');
  }

  /** Forgets all but about this many of the last bytes. */
  keepLast(bytes: number): void {
    while (this.bytes - (this.chunks[0]?.length ?? Infinity) > bytes) this.bytes -= this.chunks.shift()?.length ?? 0;
  }

  end(): Buffer {
    clearTimeout(this.timer);
    return Buffer.concat(this.chunks.splice(0));
  }

  private giveUp(why: string): void {
    try {
      process.kill(-(this.leader.pid as number), 'SIGTERM');
    } catch {
      // It has just ended by itself.
    }
    this.reject(new Error(`${this.program} ${why}`));
  }
}
