import { BadInput } from '../core/errors.ts';
import type { Context } from '../core/rules.ts';
import type { Performer } from '../execution/jobs/perform.ts';
import type { Environment, Home } from '../platform/system/home.ts';
import type { Hosts } from './operations/integrations.ts';
import type { Question } from './operations/questions.ts';

/** This daemon's place among the hosts. */
export interface Membership extends Hosts {
  /** Does jobs as a single machine does, with whatever fetching and pushing they need. */
  readonly performer: Performer;
  /** Turns what this machine knows into what holds for all hosts. */
  widen(local: Context): Context;
  /** What a task gets that was added on another host. */
  environment(): Environment | undefined;
  /** Of the hosts that have a channel, only one carries notices to it. */
  carries(channel: string): boolean;
  join(answer: (question: Question) => Promise<unknown>): Promise<void>;
  /** Call it once the jobs that are still this host's have been taken up. */
  start(): void;
  /** Lets the others have this host's tasks at once. Only for a host on which nothing is running. */
  leave(): Promise<void>;
}

export function singleHost(home: Home, performer: Performer): Membership {
  const cause = `${home.config} sets no database`;
  return {
    host: undefined,
    performer,
    named() {
      throw new BadInput(`this is a single machine: ${cause}. \`heeler pause\` holds new attempts`);
    },
    async place(_, drafts) {
      if (drafts.some(({ entry }) => entry.host)) throw new BadInput(`--host needs several machines, and ${cause}`);
      return [];
    },
    catchUp: async () => {},
    ask: async () => undefined,
    bringHere: async (task) => task,
    hasMovedOn: async () => false,
    widen: (local) => local,
    environment: () => undefined,
    carries: () => true,
    join: async () => {},
    start() {},
    leave: async () => {},
  };
}
