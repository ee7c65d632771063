import type { Activity, Working } from '../../../contract/views.ts';
import { chooseAgent } from '../../../core/account/availability.ts';
import { Capacity } from '../../../core/capacity.ts';
import { hasEnded, jobOf, stateOf, type TaskJob } from '../../../core/task/phase.ts';
import { runningAttempt, type Task } from '../../../core/task/task.ts';
import { hostViews } from '../hosts.ts';
import { signsOfLife } from '../live.ts';
import type { Uses } from '../services.ts';
import { briefOf, iso, viewer } from '../views.ts';

const STEPS: Record<TaskJob['kind'], string> = {
  backoff: 'backing off',
  prepare: 'setting up its workspace',
  work: 'working',
  save: 'saving the work',
  verify: 'running the checks',
  review: 'under review',
  hooks: "running the repository's hooks",
  publish: 'opening a pull request',
  watch: 'in review',
  reply: 'replying to reviewers',
  rerun: 'running CI again',
  land: 'merging its pull request',
  release: 'clearing up',
};

function limitOf(lane: string): string {
  if (lane.startsWith('recoveries ')) return 'other replacements to start';
  return lane.startsWith('directory ') ? 'its directory to be free' : `room under the concurrency of ${lane}`;
}

/** What each task is doing now, or waits for. */
export async function activity(
  services: Uses<'clock' | 'engine' | 'hosts' | 'watches'>,
  { limit }: { limit: number },
): Promise<Activity> {
  const { engine } = services;
  const signs = await signsOfLife(services);
  const view = viewer(services);
  const open = [...engine.fleet.tasks.values()].filter((task) => !hasEnded(task)).sort((a, b) => a.seq - b.seq);
  const queue = [...engine.fleet.line, ...open.filter((task) => stateOf(task) === 'waiting')];
  const context = engine.context();
  const capacity = new Capacity(engine.fleet, context);
  const hosts = hostViews(engine.fleet);
  const isFull = ({ spec: { pin } }: Task): boolean =>
    hosts.length === 0
      ? capacity.isFull()
      : hosts.every(
          ({ name, state, running, concurrency }) => (pin && pin !== name) || state !== 'up' || running >= concurrency,
        );

  const working = (task: Task): Working => {
    const [seen, sign, attempt] = [view(task), signs.get(task.id), runningAttempt(task)];
    const job = jobOf(task);
    const step = job ? STEPS[job.kind] : 'in the merge queue';
    return {
      ...briefOf(seen),
      working_agent: task.attempts.at(-1)?.agent ?? seen.agent,
      doing: seen.detail ?? (sign?.doing || step),
      started_at: iso(attempt?.startedAt ?? null),
      attempts: seen.attempts.length,
      last_sign_at: sign ? iso(services.clock.now() - sign.silentMs) : null,
    };
  };
  const waiting = (task: Task): Activity['queue']['first'][number] => {
    const seen = view(task);
    const agent = chooseAgent(engine.fleet, task, context);
    const lane = isFull(task) ? undefined : capacity.fullLane(task, agent);
    const host = task.spec.pin ?? (hosts.length > 0 && !isFull(task) && 'a host that can take it');
    const slot = lane ? limitOf(lane) : `a free slot${host ? ` on ${host}` : ''}`;
    return { ...briefOf(seen), working_agent: agent, waits_for: seen.detail ?? `waits for ${slot}` };
  };
  return {
    working: open.filter((task) => !['queued', 'waiting'].includes(stateOf(task))).map(working),
    queue: { total: queue.length, first: queue.slice(0, limit).map(waiting) },
  };
}
