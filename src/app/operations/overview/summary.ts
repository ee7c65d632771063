import type { Input } from '../../../contract/operations.ts';
import type { RepoSummary } from '../../../contract/views.ts';
import { costOf } from '../../../core/task/cost.ts';
import { type Landing, landingOf } from '../../../core/task/landing.ts';
import { hasEnded, isEscalated, stateOf } from '../../../core/task/phase.ts';
import type { Task } from '../../../core/task/task.ts';
import { tasksWithOpenNotices } from '../../../platform/store/browse.ts';
import type { Call } from '../call.ts';
import { repoNamed } from '../repos.ts';
import type { TaskRecords } from '../services.ts';
import { costView } from '../views.ts';

/** What has happened in each repository since the user last acknowledged, however long ago that was. */
export async function inboxSummary(
  services: TaskRecords,
  input: Input<'inboxSummary'>,
  call: Call,
): Promise<RepoSummary[]> {
  const wanted = await repoNamed(services, call, input.repo);
  const byRepo = new Map<string, Map<string, Task>>();
  for (const task of [...(await tasksWithOpenNotices(services.database)), ...services.engine.fleet.tasks.values()]) {
    const repo = task.spec.checkout;
    if ((wanted ?? repo) === repo) byRepo.set(repo, (byRepo.get(repo) ?? new Map()).set(task.id, task));
  }
  return [...byRepo]
    .map(([repo, tasks]) => summaryOf(repo, [...tasks.values()]))
    .sort((a, b) => a.repo.localeCompare(b.repo));
}

function summaryOf(repo: string, tasks: Task[]): RepoSummary {
  const done = tasks.filter((task) => stateOf(task) === 'done');
  const landed = (landing: Landing | null): number => done.filter((task) => landingOf(task) === landing).length;
  const inReview = tasks.filter((task) => stateOf(task) === 'in_review').length;
  return {
    repo,
    merged: landed('merged'),
    pull_requests: landed('pull_request') + inReview,
    unmerged: landed('unmerged'),
    other_done: landed(null),
    to_decide: tasks.filter(isEscalated).length,
    not_proved: done.filter(({ assessment }) => assessment.proof?.kind === 'not_shown').length,
    unfinished: tasks.filter((task) => !hasEnded(task)).length - inReview,
    ...costView(costOf(tasks.flatMap(({ attempts }) => attempts))),
  };
}
