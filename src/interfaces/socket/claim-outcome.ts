import type { TaskView } from '../../contract/views.ts';
import { indent } from '../../core/text/format.ts';

/** What to tell a worker that has run `done` or `blocked`. */
export function claimOutcome(task: TaskView, blocked: boolean): { text: string; isRejected: boolean } {
  if (blocked) return { text: 'Noted. Stop now: a person has been asked.', isRejected: false };
  if (!task.attached) return { text: 'Noted. Stop now: heeler checks the work next.', isRejected: false };

  const checks = task.checks.map(
    ({ name, status, output }) => `${name}: ${status.replaceAll('_', ' ')}${output && `\n${indent(output, '  | ')}`}`,
  );
  const verdict =
    task.state === 'done'
      ? `${task.overall}: ${task.id} is done.`
      : task.ended_at === null
        ? `FAIL: the gate has failed ${task.retry_count}x. Fix this without weakening any check, then run \`heeler done\` again.`
        : `${task.overall ?? task.state}: ${task.id} is ${task.state}. ${task.detail ?? ''} Stop now: a person takes over.`;
  return { text: [verdict, ...checks].join('\n'), isRejected: task.state !== 'done' };
}
