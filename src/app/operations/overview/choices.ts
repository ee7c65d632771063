import { Choice } from '../../../contract/views.ts';
import { checkFault, hasFailedInQueue, mergeFault } from '../../../core/task/actions.ts';
import { endingOf, hasEnded, isEscalated, stateOf } from '../../../core/task/phase.ts';
import { mergedCommit, type Task } from '../../../core/task/task.ts';

/** The actions to offer for a task in its current state. The core may still refuse them. */
export function choicesOf(task: Task): Choice[] {
  const { work, spec, gate, merged } = task;
  const ending = endingOf(task);
  const hasChanges = (work?.fileCount ?? 0) > 0;
  const awaitsMerge = ending
    ? (stateOf(task) === 'done' && hasChanges) || (isEscalated(task) && hasFailedInQueue(task))
    : !spec.merge;
  // That nothing needs to change is a result too.
  const isAnswer =
    task.summary !== '' && ending?.reason !== 'blocked' && (spec.readOnly || ending?.reason === 'no_change');
  const offered: Record<Choice, boolean> = {
    retry: hasEnded(task),
    accept: isEscalated(task) && work !== null && (hasChanges || isAnswer),
    merge: awaitsMerge && !merged && mergeFault(spec, gate) === null,
    check: isEscalated(task) && checkFault(task) === null,
    revert: mergedCommit(task) !== null,
    tell: ending === null,
    cancel: ending === null || isEscalated(task),
  };
  return Choice.options.filter((choice) => offered[choice]);
}
