import type { Live } from '../../contract/views.ts';
import { presentHosts } from '../../core/hosts/host.ts';
import { runningAttempt, type Task } from '../../core/task/task.ts';
import { oneLine, tail } from '../../core/text/format.ts';
import type { Watch } from '../../execution/runs/watch.ts';
import { lastLineOf } from '../../platform/system/text.ts';
import type { Sign } from './integrations.ts';
import type { Uses } from './services.ts';

const WORDS = 200;
/** Keeps a host that has just died from delaying the answer. */
const TIMEOUT_MS = 1_000;

/** The task's running agent, if there is one, on whichever host. */
export async function liveOf(services: Uses<'hosts' | 'watches'>, task: Task): Promise<Live | null> {
  const { hosts } = services;
  const { id, host } = task;
  if (host === hosts.host || !runningAttempt(task)) return liveHere(services, { id });
  return (await hosts.ask(host, 'live', { id }, TIMEOUT_MS)) ?? null;
}

export async function liveHere({ watches }: Uses<'watches'>, { id }: { id: string }): Promise<Live | null> {
  const watch = watches.get(id);
  if (!watch) return null;
  const [open] = watch.seen.open;
  return {
    pid: await watch.keeper.commandPid(),
    silent_ms: Math.round(watch.vitals.now - (watch.vitals.lastOutput ?? watch.vitals.since)),
    doing: open ? `${open.tool} ${open.summary}` : null,
  };
}

/** What each running agent is doing and how long it has been silent, by task id. */
export async function signsOfLife(services: Uses<'engine' | 'hosts' | 'watches'>): Promise<Map<string, Sign>> {
  const { hosts, engine } = services;
  const working = new Set([...engine.fleet.owing.values()].map(({ host }) => host));
  const others = presentHosts(engine.fleet).filter(({ name }) => name !== hosts.host && working.has(name));
  const elsewhere = await Promise.all(others.map(({ name }) => hosts.ask(name, 'signs', {}, TIMEOUT_MS)));
  return new Map([...signsHere(services), ...elsewhere.flatMap((signs) => signs ?? [])]);
}

export function signsHere({ watches }: Uses<'watches'>): [task: string, sign: Sign][] {
  return [...watches].map(([task, watch]) => [task, { doing: doingOf(watch), silentMs: silenceOf(watch) }]);
}

function doingOf({ seen }: Watch): string {
  const [call] = seen.open;
  if (seen.trouble) return oneLine(`retrying: ${seen.trouble.evidence}`, WORDS);
  const lastOutput = lastLineOf(tail(seen.stdout.trimEnd(), WORDS * 4));
  return oneLine(call ? `${call.tool} ${call.summary}` : seen.lastSaid || lastOutput, WORDS);
}

function silenceOf({ vitals }: Watch): number {
  const { now, since, lastOutput, lastFileChange, lastCpu } = vitals;
  return Math.max(0, Math.round(now - Math.max(since, lastOutput ?? 0, lastFileChange ?? 0, lastCpu ?? 0)));
}
