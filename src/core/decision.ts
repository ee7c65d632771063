import { type Account, newAccount } from './account/account.ts';
import type { Changes, Fleet, Ledger } from './fleet.ts';
import type { Host } from './hosts/host.ts';
import type { MergeQueue } from './merge/state.ts';
import type { Notice } from './notice.ts';
import type { Context, Rules } from './rules.ts';
import type { Task } from './task/task.ts';
import { workingAgent } from './task/task.ts';

/**
 * One decision in the making. It hands out copies to edit and collects them as changes, so the rules read as plain
 * assignments while the fleet itself stays as it was.
 */
export class Decision {
  readonly now: number;
  private readonly tasks = new Map<string, Task>();
  private readonly accounts = new Map<string, Account>();
  private readonly queues = new Map<string, MergeQueue>();
  private editedLedger: Ledger | null = null;
  private readonly records: Pick<Changes, 'hosts' | 'journal' | 'counts' | 'settled' | 'notices' | 'evicted'> = {
    hosts: [],
    journal: [],
    counts: [],
    settled: [],
    notices: [],
    evicted: [],
  };

  constructor(
    readonly fleet: Fleet,
    private readonly recalled: ReadonlyMap<string, Task>,
    readonly context: Context,
  ) {
    this.now = context.now;
  }

  rules(task: Task): Rules {
    return this.context.rules(task.spec);
  }

  /** For reading only. */
  peek(id: string): Task | undefined {
    return this.tasks.get(id) ?? this.fleet.tasks.get(id) ?? this.recalled.get(id);
  }

  /** Like `peek`, for a task that must exist. */
  read(id: string): Task {
    const task = this.peek(id);
    if (!task) throw new Error(`${id} is not in the fleet`);
    return task;
  }

  task(id: string): Task {
    return draft(this.tasks, id, this.peek(id));
  }

  create(task: Task): void {
    this.tasks.set(task.id, task);
  }

  /** For reading only. */
  peekAccount(name: string): Account {
    return this.accounts.get(name) ?? this.fleet.accounts.get(name) ?? newAccount(name);
  }

  account(name: string): Account {
    return draft(this.accounts, name, this.peekAccount(name));
  }

  queue(key: string, fresh?: MergeQueue): MergeQueue {
    return draft(this.queues, key, this.fleet.queues.get(key) ?? fresh);
  }

  /** For reading only. */
  peekLedger(): Ledger {
    return this.editedLedger ?? this.fleet.ledger;
  }

  ledger(): Ledger {
    this.editedLedger ??= structuredClone(this.fleet.ledger);
    return this.editedLedger;
  }

  putHost(host: Host): void {
    this.records.hosts.push(host);
  }

  note(task: Task, type: string, text: string): void {
    this.records.journal.push({ task: task.id, seq: ++task.journalLength, at: this.now, type, text });
  }

  count(task: Task, metric: string, value: number, agent = workingAgent(task)): void {
    this.records.counts.push({ agent, team: task.spec.team, metric, value });
  }

  notify({ kind, subject, task, text }: Pick<Notice, 'kind' | 'subject' | 'task' | 'text'>, isSeen = false): void {
    const seq = ++this.ledger().noticesWritten;
    const state = isSeen ? 'acked' : 'pending';
    const of = this.peek(task ?? '');
    const about = of
      ? { repo: of.spec.checkout, agent: workingAgent(of), team: of.spec.team, owners: of.owners }
      : null;
    this.records.notices.push({ seq, kind, subject, task, text, state, createdAt: this.now, about });
  }

  settle(notices: Changes['settled'][number]): void {
    this.records.settled.push(notices);
  }

  evict(names: string[]): void {
    this.records.evicted.push(...names);
  }

  changes(): Changes {
    return {
      tasks: [...this.tasks.values()],
      accounts: [...this.accounts.values()],
      queues: [...this.queues.values()],
      ledger: this.editedLedger,
      ...this.records,
    };
  }
}

function draft<Entity>(drafts: Map<string, Entity>, key: string, original: Entity | undefined): Entity {
  if (original === undefined) throw new Error(`${key} is not in the fleet`);
  const copy = drafts.get(key) ?? structuredClone(original);
  drafts.set(key, copy);
  return copy;
}
