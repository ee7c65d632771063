import { existsSync, readFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { basename } from 'node:path';
import type { Method, Output, ParamsOf } from '../../contract/operations.ts';
import { BadInput, Refusal } from '../../core/errors.ts';
import { ownBadge } from '../../platform/system/badge.ts';
import type { Environment, Home } from '../../platform/system/home.ts';
import { installedAt, version } from '../../platform/system/installation.ts';
import { onLines, type Reply, type Request } from './protocol.ts';

const START = { timeoutMs: 60_000, pollMs: 4, againMs: 200, serviceMs: 3_000 };
/** A socket's path may be about this long on every system. */
const LONGEST_SOCKET_PATH = 100;
/** Limits resending, since the request itself may be what crashes the daemon. */
const MOST_QUICK_LOSSES = 20;

type Answer = Exclude<Reply, { item: unknown }>;

export interface CallOptions<Item> {
  /** If it returns a promise, no more is read from the daemon until that resolves. */
  onItem?(item: Item): unknown;
  /** Called if the user stops the daemon meanwhile. The call then waits for its return, and does not start it. */
  onStopped?(): void;
  /** When to stop waiting for the daemon to return. */
  deadline?: number;
}

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Connects to the daemon, starts it if needed, and resends a request after a crash or an upgrade. */
export class Client {
  /** Set inside one of this home's sandboxes, where no daemon may be started because it would be confined too. */
  private readonly worker: string | undefined;

  constructor(
    readonly home: Home,
    private readonly env: Environment,
    private readonly cwd: string,
  ) {
    const badge = ownBadge();
    this.worker = badge?.home === home.root ? badge.worker : undefined;
  }

  /** `params` is read again each time that the request is sent. */
  async call<Name extends Method, Item = never>(
    method: Name,
    params: ParamsOf<Name>,
    options: CallOptions<Item> = {},
  ): Promise<Output<Name>> {
    const request = this.request(method, params);
    const reach = (): Promise<Socket> =>
      this.worker && options.onStopped ? this.awaitReturn(options.deadline) : this.connectOrStart();
    let socket = await reach();
    for (let losses = 0; losses < MOST_QUICK_LOSSES; ) {
      const sentAt = Date.now();
      const answer = await exchange(socket, this.signed(request), options.onItem as (item: unknown) => unknown);
      if (answer && 'result' in answer) return answer.result as Output<Name>;
      if (answer && 'error' in answer) throw answer.badInput ? new BadInput(answer.error) : new Refusal(answer.error);
      if (answer && !options.onStopped) throw new Refusal('the daemon was stopped before it answered');
      if (answer) options.onStopped?.();
      losses = Date.now() - sentAt < 100 ? losses + 1 : 0;
      socket = await (answer ? sleep(START.againMs).then(() => this.awaitReturn(options.deadline)) : reach());
    }
    throw new Refusal(`the daemon keeps dying; see ${this.home.daemonLog}`);
  }

  /** For hooks, which start no daemon and wait for none. Undefined if no daemon answered in time. */
  async callIfRunning<Name extends Method>(
    method: Name,
    params: ParamsOf<Name>,
    timeoutMs: number,
  ): Promise<Output<Name> | undefined> {
    const socket = await this.connect();
    if (!socket) return undefined;
    socket.setTimeout(timeoutMs, () => socket.destroy());
    const answer = await exchange(socket, this.signed({ ...this.request(method, params), installedAt: 0 }));
    if (answer && 'error' in answer) throw new Refusal(answer.error);
    return answer && 'result' in answer ? (answer.result as Output<Name>) : undefined;
  }

  /** Stops the daemon, and resolves when it has gone. False if none was running. */
  async stop(kill: boolean): Promise<boolean> {
    // Only a running daemon can end the agents, and they may have outlived the last one.
    const socket = kill && existsSync(this.home.jobs) ? await this.connectOrStart() : await this.connect();
    if (!socket) return false;
    // `installedAt: 0` keeps an older daemon from treating this request as an upgrade.
    const request = this.signed({ ...this.request('stop', { kill }), installedAt: 0 });
    const answer = await exchange(socket, request, undefined, true);
    if (answer && 'error' in answer) throw new Refusal(answer.error);
    if (answer) return true;
    // Without an answer it died instead, and its guardian is starting it again.
    (await this.connectOrStart()).destroy();
    return this.stop(kill);
  }

  async isRunning(): Promise<boolean> {
    return Boolean((await this.connect())?.destroy());
  }

  private request(method: string, params: unknown): Request {
    const key = `${process.pid}-${Date.now()}-${Math.random()}`;
    const { cwd, env, worker } = this;
    // A confined caller must not trigger an upgrade, since it cannot start the new daemon.
    return { method, params, key, cwd, env, worker, version, installedAt: worker ? 0 : installedAt };
  }

  /** Call it once connected: the first daemon makes the key. */
  private signed(request: Request): Request {
    const { socketKey: file } = this.home;
    return existsSync(file) ? { ...request, socketKey: JSON.parse(readFileSync(file, 'utf8')) } : request;
  }

  private connect(): Promise<Socket | null> {
    const { socket: path, root } = this.home;
    const isLong = Buffer.byteLength(path) > LONGEST_SOCKET_PATH;
    if (isLong && !existsSync(path)) return Promise.resolve(null);
    // The system call is made before `connect` returns, so the directory need only be changed for that moment.
    if (isLong) process.chdir(root);
    const socket = connect(isLong ? basename(path) : path);
    if (isLong && existsSync(this.cwd)) process.chdir(this.cwd);
    return new Promise((resolve) => socket.on('error', () => resolve(null)).once('connect', () => resolve(socket)));
  }

  private async connectOrStart(): Promise<Socket> {
    const starting: { next: number; failure: Error | null } = { next: 0, failure: null };
    for (const since = Date.now(); Date.now() - since < START.timeoutMs; await sleep(START.pollMs)) {
      const socket = await this.connect();
      if (socket) return socket;
      if (starting.failure) throw starting.failure;
      if (this.worker || Date.now() < starting.next) continue;
      starting.next = Infinity;
      const { startDaemon } = await import('./start.ts');
      // A service manager reports success even for a daemon that fails at once.
      const mayUseService = Date.now() - since < START.serviceMs;
      // If another daemon was running, try again later, since that one may have been shutting down.
      void startDaemon(this.home, this.env, mayUseService).then((failure) =>
        Object.assign(starting, { failure, next: Date.now() + START.againMs }),
      );
    }
    throw new Refusal(`the daemon does not answer; see ${this.home.daemonLog}`);
  }

  private async awaitReturn(deadline = Infinity): Promise<Socket> {
    for (; Date.now() < deadline; await sleep(START.againMs)) {
      const socket = await this.connect();
      if (socket) return socket;
      if (!existsSync(this.home.root)) throw new Refusal(`${this.home.root} has been removed`);
    }
    throw Object.assign(new Error('timed out while the daemon was stopped'), { name: 'TimedOut' });
  }
}

/** Null if the connection was lost. With `untilClosed`, it resolves only when the daemon's end has closed. */
function exchange(
  socket: Socket,
  request: Request,
  onItem?: (item: unknown) => unknown,
  untilClosed = false,
): Promise<Answer | null> {
  return new Promise((resolve) => {
    let answer: Answer | null = null;
    onLines(socket, (line) => {
      const reply: Reply = JSON.parse(line);
      if ('item' in reply) {
        const taken = onItem?.(reply.item);
        if (!(taken instanceof Promise)) return;
        socket.pause();
        void taken.then(() => socket.resume());
      } else {
        answer ??= reply;
        if (!(untilClosed && 'stopped' in reply)) socket.destroy();
      }
    });
    socket.on('close', () => resolve(answer)).write(`${JSON.stringify(request)}\n`);
  });
}
