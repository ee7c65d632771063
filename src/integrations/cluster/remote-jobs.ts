import { setTimeout as sleep } from 'node:timers/promises';
import type { Uses } from '../../app/operations/services.ts';
import { messageOf } from '../../core/errors.ts';
import { isForgeJob } from '../../core/forge/pull.ts';
import { inheritance } from '../../core/hosts/lineage.ts';
import { isReopened } from '../../core/hosts/rescue.ts';
import { branchOf } from '../../core/ids.ts';
import type { QueueJob, QueueResult, TaskResult } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Owed } from '../../core/owed.ts';
import { jobOf, type TaskJob } from '../../core/task/phase.ts';
import { mergedCommit, type Task } from '../../core/task/task.ts';
import { listed } from '../../core/text/format.ts';
import type { TaskLine } from '../../execution/drivers/driver.ts';
import { JobContext, type Resources } from '../../execution/jobs/context.ts';
import { carriedTasks } from '../../execution/jobs/merge.ts';
import type { Performer } from '../../execution/jobs/perform.ts';
import { Git, gitEnvironment } from '../../platform/git/git.ts';
import { Remote } from '../../platform/git/remote.ts';
import { listCopies } from '../../platform/secrets/copied.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { RemoteBranch } from './branch.ts';
import type { LocalHost } from './local-host.ts';

/** The lock for work in that worktree. It makes a new job wait for an abandoned one to end. */
export function worktreeLock(name: string): string {
  return `worktree ${name}`;
}

/** Does the same jobs as a single machine does, with the fetching before and the pushing after. */
export class RemoteJobRunner implements Performer {
  private readonly host: string;

  constructor(
    private readonly services: Resources & Uses<'engine'>,
    private readonly local: LocalHost,
    private readonly inner: Performer,
  ) {
    this.host = local.name;
  }

  forTask(job: Owed<TaskJob>, line: TaskLine, abort: AbortSignal): Promise<TaskResult> {
    const { id, spec } = line.latest();
    const localLine = { ...line, latest: () => this.local.localise(line.latest()) };
    const perform = (): Promise<TaskResult> => this.inner.forTask(job, localLine, abort);
    return exclusively(worktreeLock(id), async () => {
      if (job.kind === 'backoff') return perform();
      if (spec.remote && spec.home !== this.host) await this.local.clones.open(spec.remote);
      if (isForgeJob(job)) return perform();
      const context = new JobContext(this.services, job.id, localLine.latest(), abort);
      if (spec.remote) await this.fetchOwnWork(context, job);
      if (job.kind === 'prepare') await context.once('fetch', () => this.fetchForStart(context));
      if (!spec.remote) return perform();
      if (
        spec.home !== this.host &&
        context.task.worktree === null &&
        (job.kind === 'prepare' || job.kind === 'verify')
      )
        await context.once('lacking', () => this.reportMissingCopies(context));
      const branch = this.branchOf(context);
      // The work is saved even if the remote is away.
      if (job.kind === 'save') await branch.remote.fetch(`${spec.target}`).catch(() => {});
      if (context.task.worktree === null && job.kind === 'release') await branch.salvage();
      const result = await (job.kind === 'work' ? this.withCheckpoints(context, branch, perform) : perform());
      if (result.kind === 'saved')
        await branch.pushIfFit({ ...result.work, commit: `${result.work.commit}`, origin: result.origin });
      // A pull request's own branch has the work, too.
      const isElsewhere = mergedCommit(context.task) || (context.task.pushed && context.task.merged);
      if (result.kind === 'released') await branch.drop((isElsewhere && context.task.work?.commit) || null);
      return result;
    });
  }

  forQueue(job: Owed<QueueJob>, queue: MergeQueue, batch: Task[], abort: AbortSignal): Promise<QueueResult> {
    const { gitDir, remote: name } = this.local.clones.placeOf(queue);
    const tasks = batch
      .map((task) => this.local.localise(task))
      .map((task) => ({ ...task, spec: { ...task.spec, gitDir }, gate: { ...task.gate, remote: name } }));
    const perform = (): Promise<QueueResult> => this.inner.forQueue(job, { ...queue, gitDir }, tasks, abort);
    return exclusively(worktreeLock(queue.name), async () => {
      const { reach } = queue;
      const [first] = tasks;
      if (!reach || !first || job.kind === 'release' || job.kind === 'verify') return perform();
      if (reach.home !== this.host) await this.local.clones.open(reach.remote);
      const { callerEnv } = new JobContext(this.services, job.id, first, abort);
      const remote = new Remote(Git.of(this.services.home, gitDir, callerEnv), name, reach.remote);
      const target = `${first.spec.target}`;
      if (job.kind === 'advance') return this.advance(remote, target, job, queue);
      await remote.fetchTarget(target);
      await remote.fetchMissing(tasks.map(({ id, work }) => ({ branch: branchOf(id), commit: `${work?.commit}` })));
      return perform();
    });
  }

  forIssue: Performer['forIssue'] = (job) => this.inner.forIssue(job);

  /** For work on a task's branch that no job asks for. */
  branchOutsideJob(task: Task, purpose: string): RemoteBranch {
    return this.branchOf(new JobContext(this.services, `${task.id}+${purpose}`, task, new AbortController().signal));
  }

  private branchOf(context: JobContext): RemoteBranch {
    const { engine } = this.services;
    const { id } = context.task;
    return new RemoteBranch(context, {
      host: this.host,
      isMine: () => engine.catchUp().then(() => jobOf(engine.fleet.tasks.get(id))?.id === context.id),
      remark: (text) => engine.submit({ type: 'remark', task: id, text }),
    });
  }

  /** Fetches the task's branch, which another host or a person may have changed on the remote. */
  private async fetchOwnWork(context: JobContext, { kind }: TaskJob): Promise<void> {
    const { task } = context;
    if (task.attempts.length === 0 || kind === 'work' || kind === 'release') return;
    const branch = this.branchOf(context);
    // If the worktree was removed before a save, only the local branch has the agent's commits, so keep it.
    const isAway = task.worktree === null || (!branch.worktree.exists() && (kind === 'prepare' || isReopened(task)));
    if (isAway) await context.once('arrive', () => branch.arrive());
    else if (isReopened(task) && (kind === 'prepare' || kind === 'save'))
      await context.once('take-in-pushed', () => branch.takeInPushed());
  }

  /** The target's tip, and the work of those that the task follows. */
  private async fetchForStart(context: JobContext): Promise<void> {
    const { spec, parents, worktree, behindTarget } = context.task;
    const inherited = inheritance(spec, parents)
      .filter(({ remote }) => remote !== undefined)
      .map(({ id, commit }) => ({ branch: branchOf(id), commit }));
    if (spec.sharedDir !== null || (!spec.remote && inherited.length === 0)) return;
    const branch = this.branchOf(context);
    if (worktree !== null && branch.worktree.exists() && !behindTarget) return;
    if (spec.remote) {
      const tip = await branch.remote.fetchTarget(`${spec.target}`);
      if (spec.home !== this.host) await this.local.clones.checkOut(spec.remote, tip);
    }
    await branch.remote.fetchMissing(inherited);
  }

  /** Notes which `copy` files this host lacks, since a check that fails without one would not say why. */
  private async reportMissingCopies(context: JobContext): Promise<void> {
    const { id, spec, gate } = context.task;
    const { home } = context.resources;
    const clone = new Git(spec.checkout, gitEnvironment(home, context.callerEnv));
    const lacking: string[] = [];
    for (const pattern of gate.copy) if ((await listCopies(home, clone, [pattern])).length === 0) lacking.push(pattern);
    const text = `${this.host} has no ${listed(lacking)} to copy; it looks in ${spec.checkout}`;
    if (lacking.length > 0) await this.services.engine.submit({ type: 'remark', task: id, text });
  }

  private async withCheckpoints(
    context: JobContext,
    branch: RemoteBranch,
    work: () => Promise<TaskResult>,
  ): Promise<TaskResult> {
    const over = new AbortController();
    const wait = (): Promise<boolean> =>
      sleep(this.services.settings.current(null).push_every, true, { signal: over.signal }).catch(() => false);
    const pushing = (async () => {
      for (let lastFault = ''; await wait(); ) {
        const fault = await branch.checkpoint().then(
          () => '',
          (error) => context.mask(messageOf(error)),
        );
        if (fault && fault !== lastFault)
          context.resources.logs.appendOwn(context.task.id, 'fault', `the work so far is not pushed: ${fault}`);
        lastFault = fault;
      }
    })();
    try {
      return await work();
    } finally {
      over.abort();
      await pushing;
    }
  }

  /** The push succeeds only if the remote's branch is still at `from`, so two hosts cannot both advance it. */
  private async advance(
    remote: Remote,
    target: string,
    job: Extract<Owed<QueueJob>, { kind: 'advance' }>,
    queue: MergeQueue,
  ): Promise<QueueResult> {
    const advanced = { kind: 'advanced', tasks: carriedTasks(queue) } as const;
    const { engine } = this.services;
    // After a takeover the commit is here only if it has reached the remote.
    const [isHere] = await remote.git.resolve([`${job.to}^{commit}`]);
    await engine.catchUp();
    const isMine = engine.fleet.queues.get(queue.key)?.job?.id === job.id;
    if (isHere && isMine && job.from !== job.to && (await remote.push(target, job.to, job.from))) return advanced;
    const tip = await remote.fetch(target);
    return tip && (await remote.git.isAncestor(job.to, tip)) ? advanced : { kind: 'moved' };
  }
}
