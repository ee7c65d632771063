import { pause, resume } from './account/holds.ts';
import { Decision } from './decision.ts';
import { dispatch } from './dispatch.ts';
import type { Event } from './events.ts';
import type { Changes, Fleet } from './fleet.ts';
import { noteOnIssues, onNoteResult, setTroubles, setWatch } from './forge/issues.ts';
import { onHostNews, warnOfStranded } from './hosts/membership.ts';
import { onQueueResult } from './merge/batch.ts';
import { evict } from './pool/leases.ts';
import type { Context } from './rules.ts';
import { act } from './task/actions.ts';
import { onProgress } from './task/attempt.ts';
import { addTasks } from './task/intake.ts';
import { noteLeftovers } from './task/leftovers.ts';
import { announceBacklog, takeMarkers } from './task/markers.ts';
import { jobOf } from './task/phase.ts';
import { cancelPlan } from './task/plan.ts';
import { onTaskResult } from './task/results.ts';
import { refuseIfMovedOn } from './task/revision.ts';
import type { Task } from './task/task.ts';

/**
 * The one place where state changes. It is pure: it reads no clock, does no I/O and leaves its arguments alone.
 * `recalled` holds the settled tasks that the event names. A request that cannot be met throws, and changes nothing.
 */
export function decide(fleet: Fleet, recalled: ReadonlyMap<string, Task>, event: Event, context: Context): Changes {
  const decision = new Decision(fleet, recalled, context);
  route(decision, event);
  noteOnIssues(decision);
  return decision.changes();
}

function route(decision: Decision, event: Event): void {
  switch (event.type) {
    case 'add':
      addTasks(decision, event.tasks);
      break;
    case 'act':
      // A request that was carried out, and is sent again, has itself moved the task on.
      for (const task of event.orders.map((order) => decision.read(order.task)))
        if (task.lastRequest !== event.request) refuseIfMovedOn(task, event.revision);
      for (const order of event.orders) act(decision, order, event.request, event.owners);
      break;
    case 'cancel_plan':
      cancelPlan(decision, event.tasks, event.request);
      break;
    case 'markers':
      takeMarkers(decision, event.markers, event.unknown);
      break;
    case 'backlog':
      announceBacklog(decision, event.count, event.dir);
      break;
    case 'ack':
      decision.settle({ seqs: event.notices, state: 'acked' });
      break;
    case 'pause':
      pause(decision, event.agent);
      break;
    case 'resume':
      resume(decision, event.agent, event.payers);
      break;
    case 'tick':
      dispatch(decision);
      break;
    case 'host':
      onHostNews(decision, event.host, event.news);
      break;
    case 'survey':
      warnOfStranded(decision);
      break;
    case 'evict':
      evict(decision, ({ since }) => since <= event.idleSince);
      break;
    case 'remark':
      if (decision.peek(event.task)) decision.note(decision.task(event.task), 'remark', event.text);
      break;
    case 'leftovers':
      if (decision.peek(event.task)) noteLeftovers(decision, decision.task(event.task), event.leftovers);
      break;
    case 'watch_issues':
      setWatch(decision, event.repository, event.watch);
      break;
    case 'issue_troubles':
      setTroubles(decision, event.repository, event.troubles);
      break;
    case 'note_result':
      if (decision.fleet.ledger.issueNotes?.due.some(({ job }) => isOwed(job, event.job)))
        onNoteResult(decision, event.job, event.result);
      break;
    case 'progress':
      if (isOwed(jobOf(decision.peek(event.task)), event.job)) {
        onProgress(decision, decision.task(event.task), event.progress);
      }
      break;
    case 'task_result':
      if (isOwed(jobOf(decision.peek(event.task)), event.job))
        onTaskResult(decision, decision.task(event.task), event.result);
      break;
    case 'queue_result':
      if (isOwed(decision.fleet.queues.get(event.queue)?.job, event.job))
        onQueueResult(decision, decision.queue(event.queue), event.result);
      break;
  }
}

/** A report that names any other job is late or doubled, and is ignored. */
function isOwed(job: { id: string } | null | undefined, id: string): boolean {
  return job?.id === id;
}
