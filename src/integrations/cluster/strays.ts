import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { taskIfKnown } from '../../app/operations/call.ts';
import type { Uses } from '../../app/operations/services.ts';
import { messageOf } from '../../core/errors.ts';
import { jobOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import { releaseQueue } from '../../execution/jobs/merge.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { log } from '../../platform/system/log.ts';
import type { LocalHost } from './local-host.ts';
import { type RemoteJobRunner, worktreeLock } from './remote-jobs.ts';

/** Clears away the worktrees that tasks and merge queues left here when they moved to another host. */
export class Strays {
  constructor(
    private readonly services: Resources & Uses<'engine'>,
    private readonly local: LocalHost,
    private readonly remoteJobs: RemoteJobRunner,
  ) {}

  consider(task: Task): void {
    if (this.isStray(task))
      this.clear(task.id).catch((error) => log(`${task.id} left work here, which waits: ${messageOf(error)}`));
  }

  /** Finds what moved while the daemon was down, and what could not be pushed before. */
  async sweep(): Promise<void> {
    const { home, database, engine } = this.services;
    const names = readdirSync(home.worktrees);
    for (const task of await findTasks(database, names)) this.consider(task);
    for (const queue of engine.fleet.queues.values()) {
      const hasMoved = (): boolean => engine.fleet.queues.get(queue.key)?.host !== this.local.name;
      const remove = (): Promise<void> => releaseQueue(home, queue.name, this.local.clones.placeOf(queue).gitDir);
      if (names.includes(queue.name) && hasMoved())
        await exclusively(worktreeLock(queue.name), async () => hasMoved() && remove());
    }
  }

  private isStray(task: Task): boolean {
    const { id, spec, host, worktree } = task;
    const isHeld = host === this.local.name && (jobOf(task) !== null || worktree !== null);
    return !isHeld && spec.remote !== undefined && existsSync(join(this.services.home.worktrees, id));
  }

  private clear(id: string): Promise<void> {
    return exclusively(worktreeLock(id), async () => {
      const task = await taskIfKnown(this.services, id);
      if (!task || !this.isStray(task)) return;
      await this.remoteJobs.branchOutsideJob(this.local.localise(task), 'stray').salvage();
    });
  }
}
