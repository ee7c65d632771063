import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, constants, existsSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RUN_MARKER } from '../../platform/system/environment.ts';
import { readIfPresent, readJson, writeJson } from '../../platform/system/files.ts';
import { type Environment, PRIVATE_FILE } from '../../platform/system/home.ts';
import { ProcessTree, type RunMarker, send } from './process-tree.ts';

/**
 * Runs a command apart from the daemon, and leaves its output and exit status on disk. It holds the FIFO `alive`
 * open for as long as it lives, which tells any later daemon that the pid is still its own. Only one keeper can
 * create `pid`, so starting a run twice starts it once.
 */
const KEEPER = `d=$1; shift
command -p mkfifo -m 600 "$d/alive"; [ -p "$d/alive" ] || exit 1
exec 9<>"$d/alive"
set -C; echo $$ >"$d/pid" || exit 0; set +C
trap : HUP INT TERM
"$@" <"$d/in" >>"$d/out" 2>>"$d/err" 9>&-
echo $? >"$d/exit"`;

const SIGTERM_WAIT_MS = 3_000;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
  input: string;
}

export function badgeFile(runDir: string): string {
  return join(runDir, 'badge.json');
}

export function isConfined(runDir: string): boolean {
  return existsSync(badgeFile(runDir));
}

export class Keeper {
  readonly processTree: ProcessTree;
  /** When the run began, by the wall clock. */
  readonly startedAt: number;
  /** Resolves when the keeper has gone, with the command's exit status or, if that was lost, null. */
  readonly ended: Promise<number | null>;
  private readonly marker: string;
  private settle: (exit: number | null) => void = () => {};
  private hasEnded = false;
  private fifo: { descriptor: number; socket: Socket } | null = null;

  constructor(private readonly dir: string) {
    const file = join(dir, 'birthmark.json');
    const known = readJson<RunMarker & { startedAt: number }>(file);
    const runMarker = known ?? { marker: randomUUID(), born: uptime(), startedAt: Date.now() };
    // Written before anything starts, so that every process can still be found after a crash.
    if (!known) writeJson(file, runMarker);
    this.marker = runMarker.marker;
    this.startedAt = runMarker.startedAt;
    this.processTree = ProcessTree.of(runMarker, statSync(badgeFile(dir), { throwIfNoEntry: false }));
    this.ended = new Promise((resolve) => {
      this.settle = resolve;
    });
  }

  static hasStarted(dir: string): boolean {
    return existsSync(join(dir, 'pid'));
  }

  /** Ends the run in the directory. Returns the processes that could not be killed. */
  static async abandon(dir: string): Promise<number[]> {
    if (!Keeper.hasStarted(dir)) return [];
    const keeper = new Keeper(dir);
    keeper.adopt();
    return keeper.end();
  }

  start({ argv, cwd, env, input }: Launch): void {
    // A keeper that the previous daemon started may be about to use these files, so they are not overwritten.
    if (!existsSync(join(this.dir, 'out'))) writeFileSync(join(this.dir, 'in'), input, PRIVATE_FILE);
    for (const name of ['out', 'err']) writeFileSync(join(this.dir, name), '', { ...PRIVATE_FILE, flag: 'a' });
    const options = {
      cwd,
      env: { ...env, PWD: cwd, [RUN_MARKER]: this.marker },
      detached: true,
      stdio: 'ignore',
    } as const;
    const child = spawn('/bin/sh', ['-c', KEEPER, 'heeler-keeper', this.dir, ...argv], options);
    this.processTree.group = child.pid ?? null;
    child.on('error', () => this.adopt()).on('exit', () => this.adopt());
  }

  /** Starts following a keeper that may already be running. If none has started, prevents it from starting. */
  adopt(): void {
    if (!Keeper.hasStarted(this.dir) && this.preventStart()) this.finish();
    else if (this.numberIn('exit') !== null || !existsSync(join(this.dir, 'alive'))) this.finish();
    else {
      const descriptor = openSync(join(this.dir, 'alive'), constants.O_RDONLY | constants.O_NONBLOCK);
      if (isHeld(descriptor)) this.listen(descriptor);
      else {
        closeSync(descriptor);
        this.finish();
      }
    }
  }

  /** macOS raises no event when a FIFO's writer closes it, so an adopted keeper is also polled. */
  probe(): void {
    if (this.fifo && !isHeld(this.fifo.descriptor)) this.finish();
  }

  /** Suspends the command, so that it writes nothing while `work` runs. */
  whilePaused(work: () => void): void {
    this.signalGroup('SIGSTOP');
    try {
      work();
    } finally {
      this.signalGroup('SIGCONT');
    }
  }

  /** The pid of the command itself, not of its descendants. */
  async commandPid(): Promise<number | null> {
    return this.processTree.commandAmong(await this.processTree.members())?.pid ?? null;
  }

  /** Sends SIGTERM to the command, then kills the rest of the run. Returns the processes that survived. */
  async end(): Promise<number[]> {
    const pid = this.hasEnded ? null : await this.commandPid();
    if (pid !== null) {
      send(pid, 'SIGTERM');
      await Promise.race([this.ended, sleep(SIGTERM_WAIT_MS, null, { ref: false })]);
    }
    const survivors = await this.processTree.kill();
    this.finish();
    return survivors;
  }

  private preventStart(): boolean {
    try {
      writeFileSync(join(this.dir, 'pid'), '', { ...PRIVATE_FILE, flag: 'wx' });
      return true;
    } catch {
      return !Keeper.hasStarted(this.dir);
    }
  }

  private listen(descriptor: number): void {
    this.processTree.group = this.numberIn('pid');
    const socket = new Socket({ fd: descriptor, readable: true, writable: false });
    this.fifo = { descriptor, socket };
    socket
      .on('error', () => {})
      .on('close', () => this.finish())
      .resume();
    // The previous daemon may have died while the command was suspended.
    this.signalGroup('SIGCONT');
  }

  private finish(): void {
    this.hasEnded = true;
    this.fifo?.socket.destroy();
    this.fifo = null;
    this.settle(this.numberIn('exit'));
  }

  private signalGroup(signal: NodeJS.Signals): void {
    if (this.processTree.group && !this.hasEnded) send(-this.processTree.group, signal);
  }

  private numberIn(file: string): number | null {
    const text = readIfPresent(join(this.dir, file));
    return text?.endsWith('\n') ? Number(text) : null;
  }
}

/** Whether the FIFO has a writer. With one, a non-blocking read throws; without one, it returns 0. */
function isHeld(descriptor: number): boolean {
  try {
    return readSync(descriptor, Buffer.alloc(1)) > 0;
  } catch {
    return true;
  }
}
