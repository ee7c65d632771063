import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Environment } from './home.ts';

const LIMITS = { outputBytes: 128 * 1024 * 1024, errorCharacters: 10_000, ms: 30 * 60_000 };

export interface Execution {
  exit: number | null;
  stdout: Buffer;
  stderr: string;
}

export interface ExecuteOptions {
  cwd: string;
  env: Environment;
  input?: string;
  timeout?: number;
}

/** Runs a short command to its end. It gets a session of its own, so it can neither prompt nor catch a Ctrl-C. */
export function execute(
  program: string,
  args: string[],
  { cwd, env, input, timeout = LIMITS.ms }: ExecuteOptions,
): Promise<Execution> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd,
      env,
      detached: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    const giveUp = (why: string): void => {
      try {
        process.kill(-(child.pid as number), 'SIGTERM');
      } catch {
        // It has just ended by itself.
      }
      reject(new Error(`${program} ${why}`));
    };
    const timer = setTimeout(giveUp, timeout, `did not finish in ${timeout / 1000} s`);
    const chunks: Buffer[] = [];
    let [bytes, stderr] = [0, ''];
    child.stdout?.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= LIMITS.outputBytes) chunks.push(chunk);
      else giveUp('printed more than 128 MiB');
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-LIMITS.errorCharacters);
    });
    // A program need not read its input.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', (error: NodeJS.ErrnoException) => {
      const missing = existsSync(cwd) ? `${program} is not installed, or not on PATH` : `${cwd} no longer exists`;
      reject(error.code === 'ENOENT' ? new Error(missing) : error);
    });
    child.on('close', (exit) => {
      clearTimeout(timer);
      resolve({ exit, stdout: Buffer.concat(chunks), stderr });
    });
  });
}
