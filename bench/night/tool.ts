import type { World } from '../../test/support/world.ts';
import type { Gate } from './project.ts';
import type { NightTask } from './tasks.ts';

export interface NightTool {
  name: string;
  install(): Promise<unknown>;
  /** Writes its settings and its plan. */
  prepare(w: World, tasks: NightTask[], gate: Gate): Night;
}

export interface Night {
  /** Resolves when it has no more to do, with what it has asked a person to decide, by task. */
  run(): Promise<Map<string, string>>;
  /** Kills its main process, and starts it again as a user would. */
  restart(): Promise<unknown>;
}
