import { decide } from '../../src/core/decide.ts';
import type { Action, Event } from '../../src/core/events.ts';
import { Fleet } from '../../src/core/fleet.ts';
import type { QueueResult, TaskResult } from '../../src/core/jobs.ts';
import type { Context, Rules } from '../../src/core/rules.ts';
import type { GateConfig } from '../../src/core/task/checks.ts';
import { endingOf, jobOf, stateOf } from '../../src/core/task/phase.ts';
import type { Spec, Task } from '../../src/core/task/task.ts';

export const CHECK = { name: 'test', run: 'npm test', timeout: 1, goal: false };

export const GATE: GateConfig = {
  setup: null,
  setupTimeout: 1,
  copy: [],
  checks: [CHECK],
  protect: [],
  reviewer: null,
  maxFailures: 2,
  mergeVia: 'local',
  remote: 'origin',
  tools: [],
  sources: {},
  environment: '',
};

const SPEC: Spec = {
  title: '',
  promptHash: '',
  repo: '/repo',
  checkout: '/repo',
  gitDir: '/repo/.git',
  sharedDir: null,
  target: 'main',
  addedOn: 'base',
  agent: 'claude',
  team: null,
  readOnly: false,
  merge: false,
  attached: null,
  firstAttempt: 1,
  timeout: null,
  budgetUsd: null,
  priority: 0,
};

const CONTEXT: Context = {
  now: 1_000,
  utcOffset: 0,
  concurrency: 1,
  dailyBudgetUsd: 100,
  poolBytes: 100,
  lowDisk: null,
  accountOf: (agent) => agent,
  canRun: () => true,
  rules: () => ({
    timeout: 3_600_000,
    watchdog: { max_deaths: 3, max_recoveries: 1, backoff: 10_000 },
    merge: { max_conflicts: 2 },
    agents: { claude: {} },
    teams: {},
  }),
};

/** One task in the real core, with no daemon. */
export class OneTask {
  task: Task;
  readonly notices: string[] = [];
  readonly fleet = new Fleet();
  now = CONTEXT.now;
  private requests = 0;

  constructor(
    spec: Partial<Spec> = {},
    gate: Partial<GateConfig> = {},
    private readonly rules: Partial<Rules> = {},
  ) {
    const task = {
      id: 't',
      spec: { ...SPEC, ...spec },
      gate: { ...GATE, ...gate },
      payer: null,
      after: [],
      owners: [],
    };
    this.submit({ type: 'add', tasks: [task] });
  }

  /** The state, and in brackets the job that is owed or the reason of the ending. */
  get phase(): string {
    const [state, job, ending] = [stateOf(this.task), jobOf(this.task), endingOf(this.task)];
    const owed = job ?? (state === 'merging' ? this.queue?.job : null);
    const detail = owed?.trial?.side === 'base' ? 'verify the base' : (owed?.kind ?? ending?.reason);
    return detail ? `${state} (${detail})` : state;
  }

  private get queue() {
    return [...this.fleet.queues.values()][0];
  }

  submit(event: Event): void {
    const context = { ...CONTEXT, now: this.now, rules: (spec) => ({ ...CONTEXT.rules(spec), ...this.rules }) };
    const changes = decide(this.fleet, new Map(this.task ? [['t', this.task]] : []), event, context);
    this.fleet.apply(changes);
    this.task = changes.tasks[0] ?? this.task;
    this.notices.push(...changes.notices.map(({ kind }) => kind));
  }

  act(action: Action): void {
    this.submit({ type: 'act', orders: [{ task: 't', action }], request: String(++this.requests) });
  }

  report(result: TaskResult, job = jobOf(this.task)?.id): void {
    this.submit({ type: 'task_result', task: 't', job, result });
  }

  reportForQueue(result: QueueResult): void {
    this.submit({ type: 'queue_result', queue: this.queue.key, job: this.queue.job.id, result });
  }
}
