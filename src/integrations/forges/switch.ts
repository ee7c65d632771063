import { isHome } from '../../app/operations/call.ts';
import type { Services } from '../../app/operations/services.ts';
import { messageOf } from '../../core/errors.ts';
import type { IssueWatch } from '../../core/forge/issue.ts';
import { isEscalated } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { searchTasks } from '../../platform/store/browse.ts';
import { log } from '../../platform/system/log.ts';
import type { ForgeJobs } from './forges.ts';

/** Loads the forges' code when it is first needed, and polls for issues where `heeler issues on` asks for that. */
export class ForgeSwitch {
  private loading: Promise<ForgeJobs> | null = null;
  private readonly intakes = new Map<string, AbortController>();
  private readonly escalated = new Map<string, AbortController>();

  constructor(private readonly services: () => Services) {}

  load(): Promise<ForgeJobs> {
    this.loading ??= import('./forges.ts').then(({ ForgeJobs }) => new ForgeJobs(this.services()));
    return this.loading;
  }

  sync(): void {
    const { engine, hosts } = this.services();
    const own = (engine.fleet.ledger.issueWatches ?? []).filter(({ host }) => (host ?? hosts.host) === hosts.host);
    const wanted = new Map(own.map((watch) => [JSON.stringify(watch), watch]));
    for (const [key, intake] of this.intakes) if (!wanted.has(key) && this.intakes.delete(key)) intake.abort();
    for (const [key, watch] of wanted) {
      if (this.intakes.has(key)) continue;
      const intake = new AbortController();
      this.intakes.set(key, intake);
      this.run(watch, intake.signal).catch((error) => log(`issues are not watched: ${messageOf(error)}`));
    }
  }

  /** An escalated task owes no job, so its pull request is watched from here. */
  follow(tasks: Task[]): void {
    for (const task of tasks) {
      this.escalated.get(task.id)?.abort();
      this.escalated.delete(task.id);
      const isOpen = task.pull !== undefined && !task.pull.isClosed;
      if (!isOpen || !isEscalated(task) || task.openedBy || !isHome(this.services(), task)) continue;
      const watch = new AbortController();
      this.escalated.set(task.id, watch);
      this.watchEscalated(task, watch.signal).catch((error) => log(`${task.id} is not watched: ${messageOf(error)}`));
    }
  }

  async resume(): Promise<void> {
    this.sync();
    this.follow(await searchTasks(this.services().database, { states: ['escalated'] }, Number.MAX_SAFE_INTEGER));
  }

  private async watchEscalated(task: Task, stop: AbortSignal): Promise<void> {
    const { acceptWhenMerged } = await import('./escalated.ts');
    await acceptWhenMerged(this.services(), await this.load(), task, stop);
  }

  private async run(watch: IssueWatch, stop: AbortSignal): Promise<void> {
    const { Intake } = await import('./intake.ts');
    await new Intake(this.services(), await this.load(), watch).run(stop);
  }
}
