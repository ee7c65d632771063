import type { TaskBrief } from '../../../contract/views.ts';
import { duration } from '../../../core/text/format.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'violet' | 'orange' | 'pink' | 'quiet';

const NUMBERS = new Intl.NumberFormat('en');

const WORDS: Record<string, string> = {
  PASS: 'Passed',
  UNCHECKED: 'Unchecked',
  ACCEPTED: 'Accepted',
  shown: 'Proved',
  not_shown: 'Not proved',
  not_applicable: 'Nothing to prove',
  max_failures: 'Checks keep failing',
  max_deaths: 'Keeps dying',
  max_conflicts: 'Keeps conflicting',
  base_failing: 'Fails on the base too',
  fails_on_base: 'Fails on the base too',
  check_cannot_run: 'A check cannot run',
  setup_failed: 'Set-up failed',
  error_crash: 'Crashed',
  heartbeat_stale: 'Stalled',
  no_schedule_id: 'The scheduler has no record',
  max_rounds: 'Feedback keeps coming',
  ci_failed: 'CI fails',
  auth: 'Login or key',
  asked: 'Asked a question',
  manual: 'By hand',
  breaker: 'Repeated deaths',
};

/** A state, reason or cause as a person would say it. */
export function inWords(name: string): string {
  return WORDS[name] ?? name.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
}

/** The daemon names a pause by the code of its cause. */
export function waitInWords(detail: string): string {
  return detail.replace(/^paused: (\w+)$/, (_, cause) => `paused: ${inWords(cause).toLowerCase()}`);
}

export function standing({ state, overall, reason }: TaskBrief): { label: string; tone: Tone } {
  if (state === 'done') return { label: inWords(overall ?? state), tone: overall === 'PASS' ? 'good' : 'warn' };
  if (state === 'escalated') return { label: reason === 'blocked' ? 'Has a question' : 'Escalated', tone: 'bad' };
  const tones: Record<string, Tone> = { running: 'busy', checking: 'violet', merging: 'violet', in_review: 'violet' };
  return { label: inWords(state), tone: tones[state] ?? 'quiet' };
}

export function number(count: number): string {
  return NUMBERS.format(count);
}

/** To the second, which is as often as the page's clock moves. */
export function span(ms: number): string {
  return ms < 1_000 ? '0s' : duration(Math.floor(ms / 1_000) * 1_000);
}

export function timeOfDay(time: string | number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

export function dateAndTime(time: string | number): string {
  return `${new Date(time).toLocaleDateString('en', { month: 'short', day: 'numeric' })}, ${timeOfDay(time)}`;
}

export function sum(counts: Record<string, number>, names = Object.keys(counts)): number {
  return names.reduce((total, name) => total + (counts[name] ?? 0), 0);
}

/** The agent, and among several machines its host. */
export function who({ agent, host }: { agent: string; host: string | null }): string {
  return host ? `${agent} at ${host}` : agent;
}
