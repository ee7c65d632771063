import type { Daemon } from './daemon.ts';
import type { Ledger } from './ledger.ts';
import type { Run, Runs } from './runs.ts';

/** No call waits for a blocked merge, or for a place in the queue, so these are found by looking again. */
const LOOK_AGAIN_MS = 250;
/** heeler looks at a blocked merge once a second, and shows it as blocked until then. */
const UNBLOCK_MS = 3_000;
const TIMEOUT_MS = 90_000;

export interface Task {
  id: string;
  state: string;
  reason: string | null;
  detail: string | null;
  worktree: string | null;
  merged_commit: string | null;
  /** The agent, set-up or check that waits for the test. */
  run?: Run;
}

const hasEnded = ({ state }: Task) => ['done', 'escalated', 'cancelled'].includes(state);
export const isInQueueCheck = ({ state, run }: Task) => state === 'merging' && run !== undefined;

/** The tasks of one scenario, as heeler shows them. */
export class Tasks {
  readonly ids: string[] = [];
  /** Tasks with an order that heeler has not answered yet. */
  private readonly ordered = new Set<string>();
  private readonly watched = new Set<string>();
  private unblockingUntil = 0;
  private wake = () => {};

  constructor(
    private readonly daemon: Daemon,
    private readonly runs: Runs,
    private readonly caller: { cwd: string; env },
    private readonly ledger: Ledger,
  ) {
    runs.onArrival = () => this.wake();
  }

  async add(entry: { id: string; check: string; merge: boolean; after: string[] }): Promise<void> {
    this.ledger.acts.push(`heeler add ${entry.id}${entry.merge ? ' --merge' : ''} --after [${entry.after}]`);
    await this.ask('add', { ...entry, prompt: 'Work', target: 'main' });
    this.ids.push(entry.id);
  }

  /** heeler answers `accept` and `merge` only after the checks, which wait for the test. So this does not wait. */
  order(method: 'retry' | 'accept' | 'merge', id: string): void {
    const { acts } = this.ledger;
    acts.push(`heeler ${method} ${id}`);
    this.ordered.add(id);
    void this.daemon.call(method, { id }, this.caller).then(({ error }) => {
      if (error) acts.push(`  refused: ${error}`);
      this.ordered.delete(id);
      this.wake();
    });
  }

  async cancel(id: string): Promise<void> {
    this.ledger.acts.push(`heeler cancel ${id}`);
    await this.daemon.call('cancel', { id }, this.caller);
    await this.runs.dropKilled();
  }

  expectUnblocking(): void {
    this.unblockingUntil = Date.now() + UNBLOCK_MS;
  }

  async show() {
    const shown = [];
    for (const id of this.ids) shown.push(await this.ask('show', { id }));
    return shown;
  }

  /** Resolves when no task can go on without the test. Acting only then makes a seed replay. */
  async atRest(): Promise<Task[]> {
    for (const deadline = Date.now() + TIMEOUT_MS; ; ) {
      const woken = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      const [waiting, ordered] = [this.runs.waiting(), new Set(this.ordered)];
      const tasks: Task[] = (await this.show()).map((task) => ({
        ...task,
        run: waiting.find((run) => run.task === task.id),
      }));
      const moving = tasks.filter((task) => (hasEnded(task) ? ordered.has(task.id) : !this.isWaiting(task, tasks)));
      if (moving.length === 0) return tasks;
      if (Date.now() > deadline) throw new Error(`${moving[0].id} stays ${moving[0].state}: ${moving[0].detail}`);
      for (const task of moving) if (!hasEnded(task)) this.wakeAtEnd(task.id);
      const timer = setTimeout(this.wake, LOOK_AGAIN_MS);
      await woken;
      clearTimeout(timer);
    }
  }

  private isWaiting(task: Task, all: Task[]): boolean {
    if (task.run || task.reason === 'dependency') return true;
    // A check that is to run alone waits for those under way, and later ones wait for it.
    const isCheckUnderWay = all.some(({ run }) => run && run.role !== 'agent' && run.role !== 'setup');
    const isOneAlone = all.some(({ detail }) => detail?.endsWith('alone'));
    if (task.state !== 'running' && task.state !== 'queued' && isCheckUnderWay && isOneAlone) return true;
    if (task.state !== 'merging') return false;
    return all.some(isInQueueCheck) || (task.reason === 'blocked' && Date.now() > this.unblockingUntil);
  }

  private wakeAtEnd(id: string): void {
    if (this.watched.has(id)) return;
    this.watched.add(id);
    void this.daemon.call('wait', { ids: [id] }).then(() => {
      this.watched.delete(id);
      this.wake();
    });
  }

  private async ask(method: string, params: object) {
    const { result, error } = await this.daemon.call(method, params, this.caller);
    if (error) throw new Error(`heeler ${method}: ${error}`);
    return result;
  }
}
