import { setTimeout as sleep } from 'node:timers/promises';
import { execute } from '../src/platform/system/execute.ts';

export interface Figure {
  name: string;
  samples: number[];
  unit: string;
  /** What it is held against, measured in the same run. */
  beside?: { name: string; samples: number[] };
  target?: string;
  isMet?(value: number, other: number): boolean;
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

export async function repeated(rounds: number, sample: (round: number) => Promise<number>): Promise<number[]> {
  return (await interleaved(rounds, sample, async () => 0))[0];
}

/** What `look` finds within that time, if anything. */
export async function within<Value>(ms: number, look: () => Value | Promise<Value>): Promise<Value | undefined> {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(100)) {
    const value = await look();
    if (value) return value;
  }
  return undefined;
}

export async function eventually<Value>(look: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  const value = await within(300_000, look);
  if (!value) throw new Error(`gave up waiting for ${look}`);
  return value;
}

function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.round((samples.length - 1) * share)];
}

export function median(samples: number[]): number {
  return quantile(samples, 0.5);
}

/** The median, with the 10th and 90th percentiles. */
export function described(samples: number[], unit: string): string {
  const shown = (share: number) => quantile(samples, share).toFixed(quantile(samples, share) < 10 && unit ? 1 : 0);
  return `${shown(0.5)} ${unit}`.trim() + (samples.length > 1 ? ` (${shown(0.1)} to ${shown(0.9)})` : '');
}

export function tableRow(cells: string[]): string {
  return `| ${cells.join(' | ')} |`;
}

export function tableHead(titles: string[]): string {
  return `${tableRow(titles)}\n${tableRow(titles.map(() => '---'))}`;
}

export const FIGURES_HEAD = tableHead(['Figure', 'Median (10th to 90th percentile)', 'Beside', 'Ratio', 'Target', '']);

export function row({ name, samples, unit, beside, target = '', isMet }: Figure): string {
  const [value, other] = [median(samples), median(beside?.samples ?? [Number.NaN])];
  const against = beside
    ? [`${beside.name}: ${described(beside.samples, unit)}`, other > 0 ? `${(value / other).toFixed(2)}x` : '']
    : ['', ''];
  return tableRow([name, described(samples, unit), ...against, target, isMet ? verdict(isMet(value, other)) : '']);
}

export function verdict(isMet: boolean): string {
  return isMet ? 'met' : 'missed';
}

/** A figure whose target is a bound. */
export function under(bound: number, unit: string, name: string, samples: number[]): Figure {
  return { name, samples, unit, target: `${bound} ${unit}`, isMet: (value) => value < bound };
}

/** A time whose target is a share of another. */
export function share(name: string, [samples, others]: number[][], besideName: string, most: number): Figure {
  const beside = { name: besideName, samples: others };
  return { name, samples, unit: 'ms', beside, target: `${most}x`, isMet: (value, other) => value <= most * other };
}
