import { pause, resume } from './account/holds.ts';
import { Turn } from './decision.ts';
import { dispatch } from './dispatch.ts';
import type { Event } from './events.ts';
import type { Changes, Fleet } from './fleet.ts';
import { onHostNews, warnOfStranded } from './hosts/membership.ts';
import { onQueueResult } from './merge/batch.ts';
import type { Context } from './rules.ts';
import { act } from './task/actions.ts';
import { onProgress } from './task/attempt.ts';
import { addTasks } from './task/intake.ts';
import { noteLeftovers } from './task/leftovers.ts';
import { announceBacklog, takeMarkers } from './task/markers.ts';
import { onTaskResult } from './task/results.ts';
import type { Task } from './task/task.ts';

/**
 * The one place where state changes. It is pure: it reads no clock, does no I/O and leaves its arguments alone.
 * `recalled` holds the settled tasks that the event names. A request that cannot be met throws, and changes nothing.
 */
export function decide(fleet: Fleet, recalled: ReadonlyMap<string, Task>, event: Event, context: Context): Changes {
  const turn = new Turn(fleet, recalled, context);
  route(turn, event);
  return turn.changes();
}

function route(turn: Turn, event: Event): void {
  switch (event.type) {
    case 'add':
      addTasks(turn, event.tasks);
      break;
    case 'act':
      for (const order of event.orders) act(turn, order, event.request, event.owners);
      break;
    case 'markers':
      takeMarkers(turn, event.markers, event.unknown);
      break;
    case 'backlog':
      announceBacklog(turn, event.count, event.dir);
      break;
    case 'ack':
      turn.settle({ seqs: event.notices, state: 'acked' });
      break;
    case 'pause':
      pause(turn, event.agent);
      break;
    case 'resume':
      resume(turn, event.agent, event.payers);
      break;
    case 'tick':
      dispatch(turn);
      break;
    case 'host':
      onHostNews(turn, event.host, event.news);
      break;
    case 'survey':
      warnOfStranded(turn);
      break;
    case 'remark':
      if (turn.peek(event.task)) turn.note(turn.task(event.task), 'remark', event.text);
      break;
    case 'leftovers':
      if (turn.peek(event.task)) noteLeftovers(turn, turn.task(event.task), event.leftovers);
      break;
    case 'progress':
      if (turn.peek(event.task)?.job?.id === event.job) onProgress(turn, turn.task(event.task), event.progress);
      break;
    case 'task_result':
      if (turn.peek(event.task)?.job?.id === event.job) onTaskResult(turn, turn.task(event.task), event.result);
      break;
    case 'queue_result':
      if (turn.fleet.queues.get(event.queue)?.job?.id === event.job) {
        onQueueResult(turn, turn.queue(event.queue), event.result);
      }
      break;
  }
}
