import { statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { type Limits, type Ruling, rule, type Vitals } from '../../core/watchdog/deadlines.ts';
import type { Observation } from '../../core/watchdog/observation.ts';
import { onTick, type RunClock } from './clock.ts';
import type { Keeper } from './keeper.ts';
import type { RunOutput } from './output.ts';
import { CpuProbe, newestChange } from './probes.ts';
import { resumeClock } from './saved-clock.ts';

/** A few failed probes delay the verdict of a stall, but repeated failures must not prevent it. */
const FAILED_PROBES_ALLOWED = 2;

export interface WatchOptions {
  workspace: string;
  limits(): Limits;
  /** Called after new output, and a few times a second. */
  onLook?(watch: Watch): void;
}

/** Follows one live run, and says when the watchdog's rules end it. */
export class Watch {
  readonly ruling: Promise<Ruling>;
  readonly vitals: Vitals;
  private readonly clock: RunClock;
  private readonly cpu: CpuProbe;
  private readonly cleanups: (() => void)[] = [];
  private outcome: { resolve(ruling: Ruling): void; reject(error: unknown): void } = { resolve() {}, reject() {} };
  private isReading = false;
  private isProbing = false;
  private isClosed = false;
  private failedProbes = 0;

  constructor(
    readonly dir: string,
    readonly keeper: Keeper,
    private readonly output: RunOutput,
    private readonly options: WatchOptions,
  ) {
    const written = ['out', 'err'].map((name) => statSync(join(dir, name)));
    const hasOutput = written.some(({ size }) => size > 0);
    this.clock = resumeClock(dir, keeper.startedAt, Math.max(...written.map(({ mtimeMs }) => mtimeMs)));
    const now = this.clock.now();
    this.cpu = new CpuProbe(keeper.processTree);
    this.vitals = {
      now,
      since: now,
      lastOutput: hasOutput ? now : null,
      lastFileChange: null,
      lastCpu: null,
      claimed: null,
    };
    this.ruling = new Promise((resolve, reject) => {
      this.outcome = { resolve, reject };
    });
    this.cleanups.push(onTick((isItsTurn) => (isItsTurn ? this.onTick() : this.updateTime())));
    this.listenForOutput();
    this.read();
  }

  get seen(): Observation {
    return this.output.seen;
  }

  /** Returns how long the run has run. */
  close(): number {
    this.isClosed = true;
    for (const cleanup of this.cleanups) cleanup();
    return this.clock.now();
  }

  private listenForOutput(): void {
    try {
      const watcher = watch(this.dir, (_, file) => file !== 'cursor' && this.read()).on('error', () => {});
      this.cleanups.push(() => watcher.close());
    } catch {
      // No more file watches are available. The output is still read at each tick.
    }
  }

  private onTick(): void {
    this.keeper.probe();
    this.read();
  }

  private read(): void {
    if (this.isReading) return;
    this.isReading = true;
    const step = (): void => {
      if (this.isClosed) return;
      try {
        const { alive, more } = this.output.advance();
        this.updateTime();
        if (alive) this.vitals.lastOutput = this.vitals.now;
        this.look();
        // Yield between pieces, so that heavy output does not block the event loop.
        if (more) setImmediate(step);
        else this.isReading = false;
      } catch (error) {
        this.outcome.reject(error);
      }
    };
    step();
  }

  private updateTime(): void {
    this.vitals.now = this.clock.now();
    this.vitals.since = this.clock.since;
  }

  private look(): void {
    this.options.onLook?.(this);
    const limits = this.options.limits();
    const ruling = rule(this.seen, this.vitals, limits);
    if (ruling && ruling.kind !== 'silent') this.outcome.resolve(ruling);
    else if (!this.isProbing && (ruling || this.isCpuSampleDue(limits))) void this.probe(ruling !== null);
  }

  private isCpuSampleDue({ silence }: Limits): boolean {
    if (!silence || this.seen.open.length > 0) return false;
    const interval = Math.min(Math.min(silence.stallAfter, silence.grace) / 5, 30_000);
    const { now, since, lastOutput } = this.vitals;
    // Aligned to the wall clock, so that all runs share one reading of the process table.
    return now - Math.max(this.cpu.sampledAt, lastOutput ?? since) > Date.now() % interval;
  }

  /** Looks for the signs of life that raise no event. The workspace is searched only before a stall is declared. */
  private async probe(isOverdue: boolean): Promise<void> {
    const { vitals } = this;
    this.isProbing = true;
    try {
      if (await this.cpu.wasBusy(vitals.now, vitals.lastOutput ?? 0)) vitals.lastCpu = vitals.now;
      const changedAt = isOverdue ? await newestChange(this.options.workspace) : 0;
      if (changedAt > this.keeper.startedAt)
        vitals.lastFileChange = this.clock.now() - Math.max(0, Date.now() - changedAt);
      this.failedProbes = 0;
    } catch {
      this.failedProbes += 1;
    }
    this.isProbing = false;
    if (!isOverdue || (this.failedProbes > 0 && this.failedProbes <= FAILED_PROBES_ALLOWED)) return;
    this.updateTime();
    const ruling = rule(this.seen, vitals, this.options.limits());
    if (ruling) this.outcome.resolve(ruling);
  }
}
