import { setTimeout as sleep } from 'node:timers/promises';
import { execute } from '../src/system/execute.ts';

export interface Figure {
  name: string;
  samples: number[];
  unit: string;
  /** What it is held against, measured in the same run. */
  beside?: { name: string; samples: number[] };
  target: string;
  isMet(value: number, other: number): boolean;
}

/** The wall clock to a fraction of a millisecond, as scripts read it from $EPOCHREALTIME. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = now();
  await work();
  return now() - start;
}

export function nodeFloor(): Promise<number> {
  return timed(() => execute(process.execPath, ['-e', '0'], { cwd: '/', env: {} }));
}

/** Takes the two in turn, so that a change in the machine's load meets both. */
export async function interleaved(
  rounds: number,
  first: (round: number) => Promise<number>,
  second: () => Promise<number>,
) {
  const samples: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    samples[0].push(await first(round));
    samples[1].push(await second());
  }
  return samples;
}

export async function eventually<Value>(look: () => Value | Promise<Value>): Promise<Value> {
  for (const deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(100)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${look}`);
}

export function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.round((samples.length - 1) * share)];
}

export function row({ name, samples, unit, beside, target, isMet }: Figure): string {
  const shown = (value: number) => (value < 10 ? value.toFixed(1) : value.toFixed(0));
  const spread = (values: number[]) =>
    values.length > 1 ? ` (${shown(quantile(values, 0.1))} to ${shown(quantile(values, 0.9))})` : '';
  const described = (values: number[]) => `${shown(quantile(values, 0.5))} ${unit}${spread(values)}`;
  const [value, other] = [quantile(samples, 0.5), quantile(beside?.samples ?? [Number.NaN], 0.5)];
  const against = beside ? `${beside.name}: ${described(beside.samples)} | ${(value / other).toFixed(2)}x` : ' | ';
  return `| ${name} | ${described(samples)} | ${against} | ${target} | ${isMet(value, other) ? 'met' : 'missed'} |`;
}
