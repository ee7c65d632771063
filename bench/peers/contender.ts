import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { exclusively } from '../../src/platform/system/locks.ts';
import { kill, type World } from '../../test/support/world.ts';
import { benchWorld } from '../agent.ts';

export const BATCH = { tasks: 20, atOnce: 4 };
/** Each tool that has such a limit ends a silent agent after this long. */
export const STALL_SECONDS = 3;
/** Fails on the work of the stand-in's mode `break`. */
export const CHECK = 'test ! -e broken.txt';

export interface Contender {
  name: string;
  /** pm2 only keeps processes alive. */
  supervisesAgents: boolean;
  /** Whether it gives each task a worktree, and merges it. */
  merges: boolean;
  /** How long it may take to react to a fault. */
  timeoutMs: number;
  /** Returns the `node_modules` that holds it. */
  install(): Promise<string>;
  /** Starts it, if it has a daemon. With `watchful` it gets the check and the limit on silence, in its own terms. */
  open(w: World, watchful: boolean): Promise<Session>;
}

/** Does something that is timed. Whatever it needed beforehand has been done. */
export type Timed = () => Promise<unknown>;

export interface Session {
  /** Resolves once the task is handed over. */
  task(id: string): Promise<Timed>;
  /** Resolves once all its tasks have ended. */
  batch(): Promise<Timed>;
  /** Whether the tool tells its user that the task succeeded. */
  callsDone(id: string): Promise<boolean>;
  /** Resolves when the tool has no more to do for a task that went well. */
  settle(id: string): Promise<unknown>;
  status?: Timed;
  /** Its main process, while there is one. */
  pid(): Promise<number>;
  /** What a user does after that process was killed. */
  restart(): Promise<unknown>;
  /** Only for processes that the world cannot tell as its own. */
  close?(): Promise<unknown>;
}

export interface Entrant {
  contender: Contender;
  w: World;
  session: Session;
}

/** Gives each a world of its own, and leaves none of their processes behind. */
export async function withEntrants<Result>(
  contenders: Contender[],
  watchful: boolean,
  work: (entrants: Entrant[]) => Promise<Result>,
): Promise<Result> {
  const [worlds, entrants]: [World[], Entrant[]] = [[], []];
  // In turn with the opening of others, so that one which is half open is closed too.
  const leave = () =>
    exclusively('open', async () => {
      await Promise.allSettled(entrants.splice(0).map(({ session }) => session.close?.()));
      for (const w of worlds.splice(0)) await w.destroy();
    });
  leavers.add(leave);
  try {
    for (const contender of contenders) {
      // Two that looked for a free port at once could find the same.
      await exclusively('open', async () => {
        if (isAborted) throw new Error('aborted');
        const w = benchWorld({});
        worlds.push(w);
        w.env.DO_NOT_TRACK = '1';
        entrants.push({ contender, w, session: await contender.open(w, watchful) });
      });
    }
    return await work([...entrants]);
  } finally {
    await leave();
    leavers.delete(leave);
  }
}

const leavers = new Set<() => Promise<void>>();
let isAborted = false;

/** The tools run in sessions of their own, which neither a Ctrl-C nor a crash of this process would end. */
export function leaveOnAbort(): void {
  const leaveAll = (why: unknown) => {
    if (isAborted) return;
    isAborted = true;
    console.error(why);
    void Promise.allSettled([...leavers].map((leave) => leave())).then(() => process.exit(1));
  };
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException']) process.on(event, leaveAll);
}

/** A tool's process, whose output goes to $OUT/log. */
export class Running {
  readonly exited: Promise<unknown>;
  private readonly child: ChildProcess;

  constructor(w: World, [program, ...args]: string[], user: { uid?: number; gid?: number } = {}) {
    const log = openSync(join(w.out, 'log'), 'a');
    this.child = spawn(program, args, {
      cwd: w.repo,
      env: w.env,
      detached: true,
      stdio: ['ignore', log, log],
      ...user,
    });
    closeSync(log);
    this.exited = once(this.child, 'exit');
  }

  get pid(): number {
    return this.child.pid as number;
  }

  /** Null while it runs. */
  get status(): number | string | null {
    return this.child.exitCode ?? this.child.signalCode;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.status === null) kill(-this.pid, signal);
    await this.exited;
  }
}

/** Runs a command that must succeed. */
export async function succeed(w: World, argv: string[]): Promise<void> {
  const running = new Running(w, argv);
  await running.exited;
  if (running.status !== 0) throw new Error(`${argv.join(' ')}: ${running.status}\n${w.read('log').slice(-2_000)}`);
}
