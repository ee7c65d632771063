import { existsSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { expandTilde, type Home } from '../system/home.ts';
import type { Config } from './schema.ts';

/** Where everything lies under `[files] dir`. */
export class Layout {
  readonly events: string;
  readonly archive: string;
  readonly logs: string;
  readonly prompts: string;
  readonly reports: string;
  readonly retrospectives: string;
  readonly counters: string;
  readonly timers: string;

  constructor(readonly root: string) {
    this.events = join(root, 'events');
    this.archive = join(root, 'events/archive');
    this.logs = join(root, 'logs');
    this.prompts = join(root, 'tasks');
    this.reports = join(root, 'reports');
    this.retrospectives = join(root, 'retrospectives');
    this.counters = join(root, 'retry-counters');
    this.timers = join(root, 'task-timers.json');
  }

  /** Null if the protocol is off. */
  static of(home: Home, { files }: Config): Layout | null {
    if (files?.dir === undefined) return null;
    return new Layout(resolve(home.root, expandTilde(files.dir)));
  }

  get directories(): string[] {
    return [this.archive, this.logs, this.prompts, this.reports, this.retrospectives];
  }
}

const BOOKKEEPING = /^$|^(events|logs|tasks|retrospectives|retry-counters)(\/|$)|^\.?task-timers\.json/;

/** The directory often lies in a team's workspace, where markers and heeler's own files must not pass for work. */
export function bookkeepingTest(home: Home, config: Config): (path: string) => boolean {
  const root = Layout.of(home, config)?.root;
  if (root === undefined || !existsSync(root)) return () => false;
  const roots = [root, realpathSync(root)];
  return (path) => roots.some((each) => BOOKKEEPING.test(relative(each, path)));
}
