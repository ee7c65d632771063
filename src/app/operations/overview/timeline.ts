import type { Input, Output } from '../../../contract/operations.ts';
import type { Lane } from '../../../contract/views.ts';
import { journalEntries, tasksThatRanUntil } from '../../../platform/store/browse.ts';
import type { Tables } from '../../../platform/store/tables.ts';
import type { Call } from '../call.ts';
import { repoNamed } from '../repos.ts';
import type { TaskRecords, Uses } from '../services.ts';
import { briefOf, iso, viewer } from '../views.ts';

/** The journal's entries that begin a step or end one. */
const TURNS = [
  'checking',
  'merging',
  'passed',
  'failed',
  'conflict',
  'started',
  'in_review',
  'done',
  'escalated',
  'cancelled',
];

/** The tasks that ran in the last `since` ms: unfinished ones first, then the most recently ended. */
export async function timeline(
  services: TaskRecords & Uses<'clock'>,
  { since, limit, repo: repoName }: Input<'timeline'>,
  call: Call,
): Promise<Output<'timeline'>> {
  const { database, engine, clock } = services;
  const repo = await repoNamed(services, call, repoName);
  const live = [...engine.fleet.tasks.values()].filter(
    ({ attempts, spec }) => attempts.length > 0 && (repo === undefined || spec.checkout === repo),
  );
  const ended = await tasksThatRanUntil(database, clock.now() - since, limit + 1, repo);
  const tasks = [...new Map([...live, ...ended].map((task) => [task.id, task])).values()];
  const shown = tasks.slice(0, limit).sort((a, b) => b.seq - a.seq);
  const journals = new Map<string, Tables['journal'][]>(shown.map(({ id }) => [id, []]));
  for (const entry of await journalEntries(database, [...journals.keys()], TURNS))
    journals.get(entry.task_id)?.push(entry);
  const lanes = shown.map(viewer(services)).map((view) => {
    const { attempts, reviews, ended_at } = view;
    return { ...briefOf(view), attempts, reviews, ended_at, ...eventsIn(journals.get(view.id) ?? []) };
  });
  return { lanes, more: tasks.length > limit };
}

function eventsIn(journal: Tables['journal'][]): Pick<Lane, 'steps' | 'escalations'> {
  return {
    steps: journal.flatMap(({ type, at }, index) =>
      type === 'checking' || type === 'merging'
        ? { kind: type, started_at: iso(at), ended_at: iso(journal[index + 1]?.at ?? null) }
        : [],
    ),
    escalations: journal.filter(({ type }) => type === 'escalated').map(({ at, text }) => ({ at: iso(at), text })),
  };
}
