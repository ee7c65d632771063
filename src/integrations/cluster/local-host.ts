import { taskEnvironment } from '../../app/operations/call.ts';
import type { Uses } from '../../app/operations/services.ts';
import type { Rules } from '../../core/rules.ts';
import type { Spec, Task } from '../../core/task/task.ts';
import type { Environment } from '../../platform/system/home.ts';
import { Clones } from './clones.ts';

/** This machine's clones, environment and rules for running the tasks of other hosts. */
export class LocalHost {
  readonly clones: Clones;

  constructor(
    private readonly services: Uses<'engine' | 'home' | 'settings'>,
    readonly name: string,
  ) {
    this.clones = new Clones(services.home, name, () => this.environment());
  }

  /** The environment for tasks from other hosts: the daemon's own, without heeler's secrets. */
  environment(): Environment {
    return taskEnvironment(this.services, { env: process.env, cwd: this.services.home.root });
  }

  localise(task: Task): Task {
    return this.clones.localise(task, this.rulesAtHome(task.spec));
  }

  /** The rules of the checkout in which a task was added, as its host reported them. */
  rulesAtHome({ home, repo }: Pick<Spec, 'home' | 'repo'>): Rules {
    return this.services.engine.fleet.hosts.get(home ?? '')?.offer.rules[repo] ?? this.services.settings.current(null);
  }
}
