import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environments, TaskRecords, Uses } from '../../app/operations/services.ts';
import { splitId } from '../../core/ids.ts';
import { NOBODY } from '../../core/notice.ts';
import { untilReplayed } from '../../execution/sessions/missed.ts';
import type { Layout } from '../../platform/config/marker-layout.ts';
import { readEntity, writeEntity } from '../../platform/store/state.ts';
import { OPEN_STATES } from '../../platform/store/tables.ts';
import { Folder } from './folder.ts';
import { type Claim, type ClaimContext, nextClaim } from './inputs/claims.ts';
import { takeClears } from './inputs/clears.ts';
import { beingWritten } from './inputs/content.ts';
import { submitClaims } from './inputs/submit.ts';
import { RetryQueue } from './retry-queue.ts';
import { snapshotsOf, type TaskSnapshot } from './task-snapshot.ts';
import { Mirror } from './views/mirror.ts';

/** Groups changes that arrive together. It also gives two rounds different file timestamps. */
const GATHER_MS = 15;
const MOST_PER_ROUND = 250;
/** The longest that a notice waits for the files, which may be impossible to write. */
const LONGEST_HOLD_MS = 2_000;

export type MarkerServices = TaskRecords & Environments & Uses<'audit' | 'bulletin' | 'clock'>;

/** What the database stores about one directory. */
interface DirectoryState {
  since: number;
  isBacklogAnnounced: boolean;
  deathsUntil: number;
}

/**
 * Keeps the directory and the database consistent, task by task. Each round compares their current state instead of
 * handling events, so a marker counts only once, and the next round repairs whatever a crash interrupted.
 */
export class FileProtocol {
  private readonly retryQueue: RetryQueue;
  private readonly folder: Folder;
  private readonly mirror: Mirror;
  private isStopped = false;
  private finished = Promise.resolve();
  /** Callbacks to run after the next round. */
  private readonly held: (() => void)[] = [];

  private constructor(
    private readonly services: MarkerServices,
    readonly layout: Layout,
    private memory: DirectoryState,
  ) {
    this.retryQueue = new RetryQueue(services.clock);
    this.folder = new Folder(
      layout,
      () => services.clock.now(),
      (task) => this.retryQueue.add(task),
    );
    this.mirror = new Mirror(services, layout, this.folder, this.retryQueue, memory.deathsUntil);
  }

  static async start(services: MarkerServices, layout: Layout): Promise<FileProtocol> {
    for (const directory of layout.directories) mkdirSync(directory, { recursive: true });
    const known = await readEntity<DirectoryState>(services.database, 'files', layout.root);
    const now = services.clock.now();
    const memory = known ?? { since: now, isBacklogAnnounced: false, deathsUntil: now };
    if (!known) await writeEntity(services.database, 'files', layout.root, memory);
    const protocol = new FileProtocol(services, layout, memory);
    protocol.folder.sweep();
    const unfinished = await protocol.mirror.start();
    for (const id of [...unfinished, ...services.engine.fleet.tasks.keys()]) protocol.retryQueue.add(splitId(id).task);
    services.bulletin.on('stopped', protocol.onStopped);
    protocol.finished = protocol.run();
    return protocol;
  }

  sweep(): void {
    this.folder.sweep();
    this.mirror.sweep();
  }

  faults(): string[] {
    return this.retryQueue.faults();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.services.bulletin.off('stopped', this.onStopped);
    this.retryQueue.wake();
    await this.finished;
    this.folder.close();
    this.mirror.stop();
  }

  private async run(): Promise<void> {
    // Replaying a missed hook may create a marker's task, so that comes first.
    await untilReplayed(this.services.home);
    this.services.bulletin.on('telling', this.hold);
    while (!this.isStopped) {
      await sleep(GATHER_MS);
      const held = this.held.splice(0);
      await this.retryQueue.attempt([], () => this.mirror.catchUp());
      const ids = this.retryQueue.take(MOST_PER_ROUND);
      if (ids.length > 0) await this.retryQueue.attempt(ids, () => this.round(ids));
      await this.retryQueue.attempt([], () => this.conclude());
      for (const release of held) release();
      await this.retryQueue.untilDue();
    }
    this.services.bulletin.off('telling', this.hold);
  }

  private readonly hold = (holdUntil: (caughtUp: Promise<unknown>) => void): void => {
    holdUntil(Promise.race([new Promise<void>((release) => this.held.push(release)), sleep(LONGEST_HOLD_MS)]));
    this.retryQueue.wake();
  };

  private readonly onStopped = (id: string, timeoutMs: number, holdUntil: (taken: Promise<unknown>) => void): void =>
    holdUntil(this.retryQueue.attempt([id], () => this.untilTaken(id, timeoutMs)));

  private async untilTaken(id: string, timeoutMs: number): Promise<void> {
    const { folder } = this;
    const deadline = performance.now() + timeoutMs;
    const isPending = (): boolean => {
      const phase = this.services.engine.fleet.tasks.get(id)?.phase;
      return (
        phase?.kind === 'running' &&
        !phase.claim &&
        !phase.ending &&
        [...folder.of(id, 'done'), ...folder.of(id, 'escalate')].length > 0
      );
    };
    folder.sweep();
    this.retryQueue.add(id);
    while (isPending() && performance.now() < deadline) await sleep(GATHER_MS);
  }

  private async round(ids: string[]): Promise<void> {
    const { services, retryQueue, folder, mirror } = this;
    let writers: ReturnType<ClaimContext['writers']> | undefined;
    const context: ClaimContext = {
      folder,
      since: this.memory.since,
      log: (name, text) => mirror.logs.step(name, text),
      writers: () => {
        writers ??= { at: folder.now(), files: beingWritten(this.layout.events) };
        return writers;
      },
    };
    const claims: Record<'known' | 'unknown', Claim[]> = { known: [], unknown: [] };
    const acknowledged: number[] = [];
    const settled: TaskSnapshot[] = [];
    for (const snapshot of await snapshotsOf(services, ids)) {
      await retryQueue.attempt([snapshot.id], async () => {
        mirror.showFailure(snapshot);
        const claim = nextClaim(context, snapshot);
        if (claim && 'againIn' in claim) retryQueue.add(snapshot.id, services.clock.now() + claim.againIn);
        else if (claim) claims[snapshot.task ? 'known' : 'unknown'].push(claim);
        else {
          const notices = takeClears(folder, snapshot);
          if (notices.length > 0) acknowledged.push(...notices);
          else settled.push(snapshot);
        }
      });
    }

    await this.submit(claims.known, claims.unknown);
    if (acknowledged.length > 0) await services.engine.submit({ type: 'ack', notices: acknowledged });
    await mirror.show(settled);
  }

  private async submit(known: Claim[], unknown: Claim[]): Promise<void> {
    const claims = [...known, ...unknown];
    if (claims.length === 0) return;
    const ids = claims.map(({ task }) => task);
    await this.retryQueue.attempt(ids, async () => {
      for (const claim of unknown) claim.team ??= this.mirror.timers.teamOf(claim.name, claim.task);
      await submitClaims(this.services, this.layout, known, unknown);
      for (const { task, name, blocked } of claims) {
        this.mirror.logs.step(name, `${name}.${blocked ? 'escalate' : 'done'} is taken`);
        this.retryQueue.add(task);
      }
    });
  }

  private async conclude(): Promise<void> {
    const { database, engine } = this.services;
    this.mirror.logs.flush();
    if (this.mirror.latestDeath > this.memory.deathsUntil)
      await this.remember({ deathsUntil: this.mirror.latestDeath });
    if (this.memory.isBacklogAnnounced || this.retryQueue.hasDue()) return;
    const backlog = database.selectFrom('notices').select('seq').where('owners', '=', ` ${NOBODY} `);
    const count = (await backlog.where('state', 'in', OPEN_STATES).execute()).length;
    if (count > 0) await engine.submit({ type: 'backlog', count, dir: this.layout.root });
    await this.remember({ isBacklogAnnounced: true });
  }

  private async remember(facts: Partial<DirectoryState>): Promise<void> {
    await writeEntity(this.services.database, 'files', this.layout.root, { ...this.memory, ...facts });
    this.memory = { ...this.memory, ...facts };
  }
}
