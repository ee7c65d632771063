import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Rules } from '../../core/rules.ts';
import type { Task } from '../../core/task/task.ts';
import { Git, gitEnvironment } from '../../platform/git/git.ts';
import { Remote } from '../../platform/git/remote.ts';
import { digest } from '../../platform/system/files.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';

const ORIGIN = 'origin';

/** Local clones for tasks added on other hosts. Each has the target branch checked out, for its heeler.toml. */
export class Clones {
  constructor(
    private readonly home: Home,
    private readonly host: string,
    private readonly env: () => Environment,
  ) {}

  dirOf(url: string): string {
    const name = basename(url, '.git')
      .replace(/[^\w-]/g, '')
      .slice(0, 40);
    return join(this.home.clones, `${name}-${digest(url).slice(0, 10)}`);
  }

  /** Makes the clone if there is none. It starts empty, and each fetch brings what is needed. */
  async open(url: string): Promise<Remote> {
    const dir = this.dirOf(url);
    const git = this.gitIn(dir);
    await exclusively(dir, async () => {
      if (existsSync(dir)) return;
      const draft = join(this.home.trash, randomUUID());
      for (const one of [draft, this.home.clones]) mkdirSync(one, PRIVATE_DIRECTORY);
      await git.in(draft).run(['init', '--quiet']);
      await git.in(draft).run(['remote', 'add', '--', ORIGIN, url]);
      renameSync(draft, dir);
    });
    return new Remote(git, ORIGIN, url);
  }

  async refresh(url: string, target: string): Promise<void> {
    const remote = await this.open(url);
    await this.checkOut(url, await remote.fetchTarget(target));
  }

  checkOut(url: string, commit: string): Promise<unknown> {
    const dir = this.dirOf(url);
    return exclusively(dir, () => {
      rmSync(join(dir, '.git/index.lock'), { force: true });
      return this.gitIn(dir).run(['checkout', '--quiet', '--force', '--detach', commit]);
    });
  }

  private gitIn(dir: string): Git {
    return new Git(dir, gitEnvironment(this.home, this.env()));
  }

  /** The task with this host's paths, and the limits that its own host sets. */
  localise(task: Task, rules: Rules): Task {
    const { spec, gate } = task;
    if (spec.home === this.host || !spec.remote) return task;
    const dir = this.dirOf(spec.remote);
    const limits = { timeout: spec.timeout ?? rules.timeout, budgetUsd: spec.budgetUsd ?? rules.budget_usd ?? null };
    const paths = { repo: dir, checkout: dir, gitDir: join(dir, '.git'), homeCheckout: spec.checkout };
    return { ...task, spec: { ...spec, ...limits, ...paths }, gate: { ...gate, remote: ORIGIN } };
  }

  /** A queue has one worktree, so its batches all use one repository, wherever their tasks were added. */
  placeOf({ reach, gitDir }: MergeQueue): { gitDir: string; remote: string } {
    if (!reach || reach.home === this.host) return { gitDir, remote: reach?.name ?? ORIGIN };
    return { gitDir: join(this.dirOf(reach.remote), '.git'), remote: ORIGIN };
  }
}
