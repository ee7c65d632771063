import type { Resources } from '../../execution/jobs/context.ts';
import type { Engine } from '../engine.ts';
import type { Orchestrators } from '../orchestrators.ts';
import type { Channels, Hosts, HttpServer } from './integrations.ts';

/** All that the daemon is made of. Only the wiring and `invoke` see the whole. */
export interface Services extends Resources {
  engine: Engine;
  channels: Channels;
  http: HttpServer;
  hosts: Hosts;
  orchestrators: Orchestrators;
  startedAt: number;
  /** What keeps the channels or the marker files from being up to date. */
  faults(): string[];
  /** Says so if a setting has changed that only a new daemon follows. */
  restartDue(): string | null;
  stop(how: { kill: boolean }): Promise<never>;
}

/** The services that a function uses. */
export type Uses<Name extends keyof Services> = Pick<Services, Name>;

/** For reading tasks: the live ones from the engine, the others from the database. */
export type TaskRecords = Uses<'engine' | 'database'>;

/** For giving a task its environment, and for masking the secrets in it. */
export type Environments = Uses<'home' | 'settings' | 'vault'>;
