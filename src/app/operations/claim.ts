import type { Input } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import { BadInput, Refusal } from '../../core/errors.ts';
import { splitId } from '../../core/ids.ts';
import { taskFromLauncher } from '../../execution/sessions/payload.ts';
import { submit } from './act.ts';
import { findOrAttach, untilAttended } from './attach.ts';
import { type Call, findTask, refuseWorker, taskEnvironment, workerOf } from './call.ts';
import { message } from './messages.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { viewOf } from './views.ts';

/**
 * `heeler done` and `heeler blocked`. A worker may report only on its own task. An attached worker waits here for
 * the checks, because there is no other way to give it the result.
 */
export async function claim(
  services: TaskRecords & Environments & Uses<'clock' | 'sessions' | 'store'>,
  params: Input<'claim'>,
  call: Call,
): Promise<TaskView> {
  const worker = await workerOf(services, call);
  const own = worker ?? (params.id ? undefined : taskFromLauncher(call.cwd, call.env));
  const id = own || params.id;
  if (!id) throw new BadInput('this is not a worker (HEELER_TASK_ID is not set), so name the task');
  if (params.id && splitId(params.id).task !== splitId(id).task)
    throw new Refusal(`this worker is ${own}, and cannot speak for ${params.id}`);
  // An id given as an argument may be mistyped, so it never creates a task. A confined caller cannot create one.
  const task = await (own && !call.confined
    ? findOrAttach(services, call, { id, cwd: call.cwd, prompt: undefined, when: 'late' })
    : findTask(services, id));
  const text = params.blocked || params.text ? message(services, task, params.text, call) : '';
  const action = { kind: 'claim', attempt: splitId(id).attempt, blocked: params.blocked, text } as const;
  if (task.spec.attached && call.confined && !call.confined.worker) await refuseWorker(services, call, 'run the gate');
  if (!task.spec.attached) await submit(services, call, task, action);
  else {
    if (task.lastRequest !== call.key) await untilAttended(services, call, task.id);
    // If the task has ended meanwhile, just return its state.
    if (services.engine.fleet.tasks.has(task.id)) {
      services.vault.keepEnvironment([task.id], taskEnvironment(services, call));
      await submit(services, call, task, action);
      await untilAttended(services, call, task.id);
    }
  }
  return viewOf(services, task);
}
