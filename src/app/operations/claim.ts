import { BadInput, Refusal } from '../../core/errors.ts';
import { splitId } from '../../core/ids.ts';
import { taskOfPlace } from '../../execution/sessions/payload.ts';
import { message, submit, viewOf } from './act.ts';
import { findOrAttach, untilAttended } from './attach.ts';
import { type Call, type Daemon, findTask, refuseWorker, taskEnvironment, workerOf } from './call.ts';
import type { TaskView } from './views.ts';

/**
 * `heeler done` and `heeler blocked`. A worker may speak for its own task alone. An attached worker waits here for
 * the gate, since nobody else can tell it the result.
 */
export async function claim(
  daemon: Daemon,
  params: { id?: string; blocked: boolean; text: string },
  call: Call,
): Promise<TaskView> {
  const worker = await workerOf(daemon, call);
  const own = worker ?? (params.id ? undefined : taskOfPlace(call.cwd, call.env));
  const id = own || params.id;
  if (!id) throw new BadInput('this is not a worker (HEELER_TASK_ID is not set), so name the task');
  if (params.id && splitId(params.id).task !== splitId(id).task)
    throw new Refusal(`this worker is ${own}, and cannot speak for ${params.id}`);
  // An id that was only typed may be mistyped, so it makes no task. Nor does a confined caller.
  const task = await (own && !call.confined
    ? findOrAttach(daemon, call, { id, cwd: call.cwd, prompt: undefined, when: 'late' })
    : findTask(daemon, id));
  const text = params.blocked || params.text ? message(daemon, task, params.text, call) : '';
  const action = { kind: 'claim', attempt: splitId(id).attempt, blocked: params.blocked, text } as const;
  if (task.spec.attached && call.confined && !call.confined.worker) await refuseWorker(daemon, call, 'run the gate');
  if (!task.spec.attached) await submit(daemon, call, task, action);
  else {
    if (task.lastRequest !== call.key) await untilAttended(daemon, call, task.id);
    // If it has ended meanwhile, that is the answer.
    if (daemon.engine.fleet.tasks.has(task.id)) {
      daemon.vault.keepEnvironment([task.id], taskEnvironment(daemon, call));
      await submit(daemon, call, task, action);
      await untilAttended(daemon, call, task.id);
    }
  }
  return viewOf(daemon, task);
}
