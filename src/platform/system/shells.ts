import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { availableParallelism } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import pLimit from 'p-limit';
import { Capture, cannotStart, type ExecuteOptions, type Execution, LIMITS } from './execute.ts';
import type { Environment } from './home.ts';

const IDLE_MS = 3_000;
/** At most this many commands run at once. One that takes longer than `ms` stops counting toward the limit. */
const BURST = { shells: Math.max(8, availableParallelism()), ms: 250 };
const ROOM_FOR_ERRORS = 1024 * 1024;
const NOT_FOUND = 127;

export interface ShellOptions extends ExecuteOptions {
  /** Added to `env` for this command alone. Commands with the same `env` share shells. */
  variables: Environment;
  /** Gets the output as it comes, and then the errors. The output is not kept, and may have any size. */
  onOutput?(chunk: Buffer): void;
}

const idle = new Set<Shell>();
const inTurn = pLimit(BURST.shells);

/**
 * Like `execute`, for a program that is run often and leaves nothing running. Node starts a process by copying its
 * whole address space, which costs more than most git commands do, so a small shell is kept to start them instead.
 */
export async function executeInShell(program: string, args: string[], options: ShellOptions): Promise<Execution> {
  const command = commandLine(program, args, options);
  const key = JSON.stringify(options.env);
  const run = async (): Promise<Execution> =>
    ([...idle].findLast((each) => each.key === key) ?? new Shell(key, options.env)).run(program, command, options);
  const giveUpPlace = await takePlace();
  const execution = await run().finally(giveUpPlace);
  if (execution.exit === NOT_FOUND || (execution.exit !== 0 && !existsSync(options.cwd)))
    throw cannotStart(program, options.cwd);
  return execution;
}

function takePlace(): Promise<() => void> {
  return new Promise((taken) => {
    void inTurn(
      () =>
        new Promise<void>((free) => {
          setTimeout(free, BURST.ms).unref();
          taken(free);
        }),
    );
  });
}

class Shell {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  /** Ends a command's output. Its exit status and error text follow, and then this again. */
  private readonly mark = randomUUID();
  private idleTimer: NodeJS.Timeout | undefined;
  private onOutput: (chunk: Buffer) => void = () => {};
  private onGone: (error: Error) => void = () => {};

  constructor(
    readonly key: string,
    env: Environment,
  ) {
    this.child = spawn('/bin/sh', ['-s', 'heeler-shell'], {
      cwd: '/',
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const gone = (error: Error): void => {
      idle.delete(this);
      this.onGone(error);
    };
    this.child.on('error', gone).on('close', () => gone(new Error('its shell was killed')));
    this.child.stdin.on('error', () => {});
    this.child.stdout.on('data', (chunk) => this.onOutput(chunk));
    // While a command runs, its timer keeps Node alive.
    for (const handle of [this.child, this.child.stdin as Socket, this.child.stdout as Socket]) handle.unref();
  }

  async run(program: string, command: string, { timeout, onOutput }: ShellOptions): Promise<Execution> {
    idle.delete(this);
    clearTimeout(this.idleTimer);
    const output = await new Promise<Buffer>((resolve, reject) => {
      const capture = new Capture(program, this.child, timeout, reject);
      const ending = `\0${this.mark}`;
      let last = '';
      this.onOutput = (chunk) => {
        capture.add(chunk);
        onOutput?.(chunk);
        if (onOutput) capture.keepLast(ROOM_FOR_ERRORS);
        last = (last + chunk.subarray(-ending.length).toString('latin1')).slice(-ending.length);
        if (last === ending) resolve(capture.end());
      };
      this.onGone = (error) => {
        capture.end();
        reject(new Error(`${program} did not finish: ${error.message}`));
      };
      // The shell runs nothing until the braces close, so a partly written command is never run.
      this.child.stdin.write(
        `{ heeler_said=$(${command}); printf '${this.mark}%s %s\\000${this.mark}' $? "$heeler_said"; } 3>&1\n`,
      );
    });
    idle.add(this);
    this.idleTimer = setTimeout(() => this.close(), IDLE_MS).unref();

    const end = output.lastIndexOf(this.mark, -this.mark.length - 1);
    const [, exit, stderr = ''] =
      /^(\d+) (.*)$/s.exec(output.toString('utf8', end + this.mark.length, output.length - this.mark.length - 1)) ?? [];
    return { exit: Number(exit), stdout: output.subarray(0, end), stderr: stderr.slice(-LIMITS.errorCharacters) };
  }

  private close(): void {
    idle.delete(this);
    this.child.stdin.end();
  }
}

/** Sends the program's output to descriptor 3, and its errors to standard output. */
function commandLine(program: string, args: string[], { cwd, variables, input }: ShellOptions): string {
  const assignments = Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : `export ${quote(`${name}=${value}`)} && `,
  );
  const feed = input === undefined ? '' : `printf ${quote(asFormat(input))} 2>/dev/null | `;
  const words = [program, ...args].map(quote).join(' ');
  return `exec 2>&1 >&3 3>&- </dev/null; cd -P ${quote(cwd)} && ${assignments.join('')}${feed}exec ${words}`;
}

/** Within single quotes no character has a meaning but the quote. */
export function quote(text: string): string {
  if (text.includes('\0')) throw new Error('an argument holds a NUL character');
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A `printf` format that prints any bytes, NUL too. */
function asFormat(input: string | Buffer): string {
  const text = Buffer.from(input).toString('latin1');
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return text.replace(/^-|[^ -~]|\\/g, octal).replaceAll('%', '%%');
}
