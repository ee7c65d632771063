import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Event } from '../../core/events.ts';
import { attemptId } from '../../core/ids.ts';
import { attemptNumber, gitDirOf, type Task, worktreeNameOf } from '../../core/task/task.ts';
import type { AuditTrail } from '../../platform/audit/trail.ts';
import { withoutForgeToken } from '../../platform/config/forge-token.ts';
import type { Config } from '../../platform/config/schema.ts';
import { ownSecretsToMask } from '../../platform/config/secrets.ts';
import type { Settings } from '../../platform/config/settings.ts';
import { remoteUrl } from '../../platform/git/address.ts';
import { Git } from '../../platform/git/git.ts';
import { Remote } from '../../platform/git/remote.ts';
import { copiedSecrets } from '../../platform/secrets/copied.ts';
import { type Secrets, secretsAmong } from '../../platform/secrets/values.ts';
import type { Bulletin } from '../../platform/store/bulletin.ts';
import type { Store } from '../../platform/store/store.ts';
import type { Database } from '../../platform/store/tables.ts';
import type { TaskLogs } from '../../platform/store/task-logs.ts';
import type { Vault } from '../../platform/store/vault.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { appendJsonLines, readJsonLines } from '../../platform/system/files.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { freePort } from '../../platform/system/port.ts';
import { asSecretVariables, type Mask, maskFor } from '../../platform/system/secrets.ts';
import type { Watch } from '../runs/watch.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { Forges } from './forges.ts';
import type { CheckSlots } from './slots.ts';

const STEPS_FILE = 'steps.jsonl';

/** What the daemon lends to jobs and to the service. */
export interface Resources {
  home: Home;
  store: Store;
  /** These two are the store's. */
  database: Database;
  clock: Clock;
  settings: Settings;
  vault: Vault;
  bulletin: Bulletin;
  logs: TaskLogs;
  audit: AuditTrail;
  sessions: Sessions;
  /** Among several hosts: what a task gets that was added on another. */
  hostEnvironment(): Environment | undefined;
  /** Resolves when the core's answer to the event is stored. */
  submit(event: Event): Promise<void>;
  forges(): Promise<Forges>;
  /** Bounds how many checks run at a time. */
  checkSlots: CheckSlots;
  /** The agents that are being watched, by task. */
  watches: Map<string, Watch>;
}

/** One execution of a job, on behalf of one task. A merge queue's jobs act for the first task of their batch. */
export class JobContext {
  readonly dir: string;
  readonly callerEnv: Environment;
  private currentMask: Mask | null = null;
  private readonly stepsDone: Map<string, unknown>;

  constructor(
    readonly resources: Resources,
    readonly id: string,
    readonly task: Task,
    readonly abort: AbortSignal,
    env = resources.vault.environment(task.id) ?? resources.hostEnvironment(),
  ) {
    this.dir = join(resources.home.jobs, id);
    this.stepsDone = new Map(readJsonLines<[string, unknown]>(join(this.dir, STEPS_FILE)));
    if (!env) throw new Error(`the environment of ${task.id} is gone; \`heeler retry ${task.id}\` renews it`);
    const tokenEnv = task.gate.forge?.tokenEnv ?? this.config.forge?.token_env;
    this.callerEnv = this.hasForge ? withoutForgeToken(env, tokenEnv) : env;
  }

  readonly mask: Mask = (text) => {
    this.currentMask ??= maskFor(
      ...this.environments(),
      asSecretVariables(this.secrets([]).keys()),
      ownSecretsToMask(this.resources.home, this.config),
    );
    return this.currentMask(text);
  };

  get config(): Config {
    return this.resources.settings.current(this.task.spec.repo);
  }

  get hasForge(): boolean {
    return Boolean(this.task.gate.forge ?? this.config.forge);
  }

  get repository(): Git {
    return Git.of(this.resources.home, gitDirOf(this.task), this.callerEnv);
  }

  /** A remote of the task's repository. If it lies on the task's forge, git shows it the token. */
  async remote(name: string): Promise<Remote> {
    const [{ spec, gate }, { repository }] = [this.task, this];
    const url = await remoteUrl(repository, name, spec.checkout);
    if (url === null) throw new Error(`the repository has no remote "${name}"`);
    const access = gate.forge && (await (await this.resources.forges()).gitAccess(gate.forge, this.callerEnv));
    return new Remote(repository.with(access ?? {}), name, url);
  }

  /** The values, from the task's environment and its copied files, that no commit may hold. */
  secrets(cleared = this.config.gate.not_secret): Secrets {
    const { home } = this.resources;
    const all = [
      ...copiedSecrets(home, this.task.spec.checkout, join(home.worktrees, worktreeNameOf(this.task))),
      ...secretsAmong(this.environments().flatMap((env) => Object.entries(env))),
    ];
    const harmless = new Set(all.filter(([, name]) => cleared.includes(name)).map(([value]) => value));
    return new Map(all.filter(([value]) => !harmless.has(value)));
  }

  /** Does a step of the job unless an earlier daemon has, so that a repeated job goes on from where it was. */
  async once<Value>(name: string, step: () => Promise<Value>): Promise<Value> {
    if (this.stepsDone.has(name)) return this.stepsDone.get(name) as Value;
    const value = await step();
    if (this.stepsDone.size === 0) mkdirSync(this.dir, PRIVATE_DIRECTORY);
    appendJsonLines(join(this.dir, STEPS_FILE), [[name, value]]);
    this.stepsDone.set(name, value);
    // The step may have copied files that hold secrets.
    this.currentMask = null;
    return value;
  }

  /** What every run is told about its task. */
  async runVariables(): Promise<Environment> {
    const attempt = attemptNumber(this.task);
    return {
      HEELER_TASK_ID: this.task.id,
      HEELER_ATTEMPT_ID: attemptId(this.task.id, attempt),
      HEELER_ATTEMPT: String(attempt),
      HEELER_PORT: String(await freePort()),
    };
  }

  private environments(): Environment[] {
    return [this.callerEnv, ...Object.values(this.config.agents).map((agent) => agent.env)];
  }
}
