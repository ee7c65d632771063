import { once } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Ruling } from '../../core/watchdog/deadlines.ts';
import type { Observation } from '../../core/watchdog/observation.ts';
import { readJson, writeJson } from '../../platform/system/files.ts';
import { PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { Keeper, type Launch } from './keeper.ts';
import { type OutputOptions, RunOutput } from './output.ts';
import { Watch, type WatchOptions } from './watch.ts';

/** A set-up, an agent, a check or a reviewer. */
export interface Run extends Omit<OutputOptions, 'whilePaused'>, WatchOptions {
  dir: string;
  /** Not called for a run that an earlier daemon started. */
  launch(): Promise<Launch>;
  blank: Observation;
  abort: AbortSignal;
}

type Stop = Ruling | { kind: 'aborted' };

export interface RunOutcome {
  /** Null if the status was lost. */
  exit: number | null;
  /** Why heeler ended it, if it did. */
  stopped: Stop | null;
  seen: Observation;
  ranMs: number;
  /** How long it had run when it last showed life. */
  lastOutputMs: number;
  endedAt: number;
  survivors: number[];
}

type Watched = Pick<RunOutcome, 'stopped' | 'ranMs' | 'lastOutputMs'>;

/** Starts the run or adopts it, watches it to its end, and returns only when all its processes are gone. */
export async function supervise(run: Run): Promise<RunOutcome> {
  mkdirSync(run.dir, PRIVATE_DIRECTORY);
  const launch = Keeper.hasStarted(run.dir) || run.abort.aborted ? null : await run.launch();
  const keeper = new Keeper(run.dir);
  if (launch) keeper.start(launch);
  else keeper.adopt();

  let output: RunOutput | undefined;
  try {
    output = new RunOutput(run.dir, run.blank, { ...run, whilePaused: (work) => keeper.whilePaused(work) });
    const watched = await watchToEnd(run, keeper, output);
    const survivors = await keeper.end();
    while (output.advance(true).more) await yieldToEventLoop();
    const endedAt = statSync(join(run.dir, 'exit'), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    return { exit: await keeper.ended, ...watched, seen: output.seen, endedAt: Math.round(endedAt), survivors };
  } catch (error) {
    await keeper.end();
    throw error;
  } finally {
    output?.close();
  }
}

async function watchToEnd(run: Run, keeper: Keeper, output: RunOutput): Promise<Watched> {
  // An exit status cannot tell who sent the signal, so the intent is written down before any is sent.
  const intentFile = join(run.dir, 'stopped.json');
  const earlier = readJson<Watched>(intentFile);
  if (earlier) return earlier;

  const watch = new Watch(run.dir, keeper, output, run);
  const finished = new AbortController();
  const aborted = run.abort.aborted ? Promise.resolve() : once(run.abort, 'abort', { signal: finished.signal });
  let ranMs = 0;
  const stopped = await Promise.race([
    keeper.ended.then(() => null),
    aborted.then((): Stop => ({ kind: 'aborted' })),
    watch.ruling,
  ]).finally(() => {
    finished.abort();
    ranMs = watch.close();
  });
  const watched = { stopped, ranMs, lastOutputMs: watch.vitals.lastOutput ?? 0 };
  if (stopped) writeJson(intentFile, watched);
  return watched;
}
