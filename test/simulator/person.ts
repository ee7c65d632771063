import type { Action, Event, NewTask } from '../../src/core/events.ts';
import type { Fleet } from '../../src/core/fleet.ts';
import type { GateConfig } from '../../src/core/task/checks.ts';
import { hasEnded, isEscalated } from '../../src/core/task/phase.ts';
import type { Task } from '../../src/core/task/task.ts';
import type { Random } from '../support/random.ts';
import type { Auditor } from './auditor.ts';
import { PLACE } from './forge.ts';

export const AGENTS = ['first', 'second', 'third'];

/** Hands out tasks and meddles while there are faults. Afterwards, does only what a notice asks for. */
export class Person {
  private requests = 0;
  private added = 0;

  constructor(
    private readonly random: Random,
    private readonly auditor: Auditor,
    private readonly hasForge: boolean,
  ) {}

  addTasks(count: number, hasRemote: boolean): Event {
    return { type: 'add', tasks: Array.from({ length: count }, () => this.newTask(hasRemote)) };
  }

  meddle(now: number): Event {
    const { random } = this;
    const task = random.pick([...this.auditor.tasks.values()]);
    const agent = random.chance(0.3) ? null : random.pick(AGENTS);
    const action = random.pick<Action>([
      { kind: 'cancel' },
      { kind: 'retry', gate: task.gate, payer: task.payer, note: 'again' },
      { kind: 'retry', gate: task.gate, payer: task.payer, note: null },
      { kind: 'accept' },
      { kind: 'merge', gate: task.gate },
      { kind: 'check', gate: task.gate },
      {
        kind: 'open',
        by: { pid: 1, start: '', host: task.host },
        gate: hasEnded(task) && !task.worktree && !task.spec.sharedDir ? task.gate : null,
      },
      { kind: 'close', pid: 1 },
      { kind: 'tell', text: 'hello' },
      { kind: 'claim', attempt: random.between(1, 2), blocked: random.chance(0.5), text: 'help' },
    ]);
    if (random.chance(0.25)) return this.leaveMarker(task, now);
    if (random.chance(0.7)) return this.act(task.id, action);
    const notices = this.auditor.open().filter(({ kind }) => kind !== 'paused' && random.chance(0.5));
    return random.pick<Event>([
      { type: 'pause', agent },
      { type: 'resume', agent, payers: {} },
      { type: 'resume', agent, payers: {} },
      { type: 'evict', idleSince: now },
      { type: 'ack', notices: notices.map(({ seq }) => seq) },
    ]);
  }

  /** Undoes their own holds, fixes what a notice names, and decides on the escalated tasks that others wait for. */
  respond(fleet: Fleet): Event | null {
    if (fleet.ledger.held) return { type: 'resume', agent: null, payers: {} };
    const account = [...fleet.accounts.values()].find(
      ({ name, held }) => held || this.auditor.open(`agent:${name}`).length > 0,
    );
    if (account) return { type: 'resume', agent: account.name, payers: {} };
    const opened = [...fleet.tasks.values()].find(({ openedBy }) => openedBy);
    if (opened) return this.act(opened.id, { kind: 'close', pid: 1 });
    const awaited = [...fleet.tasks.values()].flatMap(({ parents }) => parents.filter(({ result }) => !result));
    const parent = awaited.map(({ id }) => this.auditor.tasks.get(id)).find(isEscalated);
    if (!parent) return null;
    return this.act(
      parent.id,
      this.random.chance(0.5)
        ? { kind: 'cancel' }
        : { kind: 'retry', gate: parent.gate, payer: parent.payer, note: null },
    );
  }

  leaveReviews({ tasks }: Fleet): Event[] {
    const opened = [...tasks.values()].filter(({ openedBy, phase }) => openedBy && phase.kind === 'in_review');
    return opened.map(({ id }) => this.act(id, { kind: 'close', pid: 1 }));
  }

  /** Under a bare id or any attempt's, fresh or left over. */
  private leaveMarker({ id, attempts }: Task, now: number): Event {
    const { random } = this;
    const attempt = random.chance(0.3) ? null : random.between(1, attempts.length + 1);
    const marker = {
      task: id,
      name: attempt === null ? id : `${id}.${attempt}`,
      attempt,
      blocked: random.chance(0.2),
      text: 'marked',
      writtenAt: random.chance(0.8) ? now : 0,
      isBacklog: false,
    };
    return { type: 'markers', markers: [marker], unknown: [] };
  }

  private act(task: string, action: Action): Event {
    return { type: 'act', orders: [{ task, action }], request: String(++this.requests) };
  }

  private newTask(hasRemote: boolean): NewTask {
    const { random } = this;
    const earlier = this.added++;
    const checks = ['a', 'b']
      .slice(0, random.between(0, 2))
      .map((run) => ({ name: run, run, timeout: 1, goal: random.chance(0.3) }));
    const gate: GateConfig = {
      setup: random.chance(0.2) ? 'setup' : null,
      setupTimeout: 1,
      copy: [],
      checks,
      protect: [],
      requiresProof: random.chance(0.05),
      reviewer: random.chance(0.2) ? random.pick(AGENTS) : null,
      maxFailures: 3,
      mergeVia: this.hasForge || random.chance(0.1) ? 'pr' : 'local',
      forge: this.hasForge ? PLACE : undefined,
      landing: random.chance(0.3) ? { hooks: true, sign: false, signoff: false } : undefined,
      remote: 'origin',
      tools: [],
      sources: {},
      environment: random.chance(0.2) ? 'other' : '',
    };
    const place = { repo: '', checkout: '', gitDir: 'git', sharedDir: null, target: 'main', addedOn: 'root' };
    const limits = {
      attached: random.chance(0.1) ? ('early' as const) : null,
      firstAttempt: 1,
      timeout: null,
      budgetUsd: null,
      priority: random.between(0, 2),
    };
    const readOnly = random.chance(0.1);
    const who = { agent: random.pick(AGENTS), team: random.chance(0.2) ? 'solo' : null };
    const spec = {
      title: '',
      promptHash: '',
      readOnly,
      reverts:
        !limits.attached && checks.length > 0 && random.chance(0.05) ? { from: '', to: '', message: '' } : undefined,
      changesTests: random.chance(0.1),
      issue: this.hasForge && random.chance(0.2) ? { place: PLACE, number: earlier, url: '' } : undefined,
      merge: !limits.attached && !readOnly && checks.length > 0 && random.chance(0.6),
      ...place,
      ...limits,
      ...who,
      // Only work in place can be taken up again by a marker.
      ...(limits.attached && { sharedDir: `dir${earlier}` }),
      ...(hasRemote &&
        !limits.attached &&
        random.chance(0.8) && { remote: 'remote', pin: random.chance(0.1) ? 'a' : undefined }),
    };
    const parents =
      earlier > 0 && random.chance(0.3) ? [random.between(0, earlier - 1), random.between(0, earlier - 1)] : [];
    const after = [...new Set(parents.map((index) => `task${index}`))].filter(
      (id) => this.auditor.tasks.get(id)?.phase.ending?.state !== 'cancelled' || !hasEnded(this.auditor.tasks.get(id)),
    );
    return {
      id: `task${earlier}`,
      spec,
      gate,
      payer: !spec.attached && random.chance(0.4) ? 'api_key' : null,
      after: spec.attached ? [] : after,
      owners: [],
    };
  }
}
