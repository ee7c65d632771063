import type { Input, Output } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import { Refusal } from '../../core/errors.ts';
import { hasEnded, stateOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { resolveAgent } from '../../execution/agents/resolve.ts';
import { findProcess, isStillRunning } from '../../execution/runs/process-table.ts';
import { reopen, submit } from './act.ts';
import { type Call, findTask } from './call.ts';
import { freshGate } from './gate.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { viewOf } from './views.ts';
import { until } from './wait.ts';

/** What makes each kind of agent take a conversation up again in a terminal. */
const RESUMING: Record<string, string> = { claude: '--resume', codex: 'resume', gemini: '--resume' };

/** Returns when the workspace is there and no agent is in it. */
export async function open(
  services: TaskRecords & Environments & Uses<'clock' | 'hosts' | 'sessions'>,
  { id, pid, resume }: Input<'open'>,
  call: Call,
): Promise<Output<'open'>> {
  const task = await findTask(services, id);
  const opener = await findProcess(pid);
  if (!opener) throw new Refusal(`there is no process ${pid}`);
  // A running agent's conversation is known only once it has stopped.
  if (resume && stateOf(task) !== 'running') conversationOf(services, task);
  const by = { pid, start: opener.start, host: services.hosts.host };
  const needsWorkspace = hasEnded(task) && task.worktree === null && task.spec.sharedDir === null;
  const gate = needsWorkspace ? await freshGate(services, call, task) : null;
  await reopen(services, call, [{ task: task.id, action: { kind: 'open', by, gate } }]);
  const phaseNow = (): string => services.engine.fleet.tasks.get(task.id)?.phase.kind ?? 'waiting';
  await until(services, call, () => phaseNow() === 'waiting' || phaseNow() === 'in_review');

  const ready = await findTask(services, task.id);
  const dir = ready.spec.sharedDir ?? ready.worktree;
  if (dir === null) throw new Refusal(`${task.id} has no workspace: it is ${stateOf(ready)}`);
  return { id: task.id, dir, conversation: resume ? conversationOf(services, ready) : null };
}

function conversationOf(
  { settings }: Uses<'settings'>,
  { id, spec, conversation }: Task,
): Output<'open'>['conversation'] {
  const agent = conversation && resolveAgent(settings.current(spec.repo), conversation.agent, {});
  const flag = RESUMING[agent?.settings.kind ?? ''];
  if (!agent || !flag) throw new Refusal(`${id} has no conversation that can be taken up; open it without --resume`);
  return {
    command: [...(agent.settings.command ?? [agent.program]), flag, conversation.id],
    env: agent.settings.env ?? {},
  };
}

export async function close(services: TaskRecords, { id, pid }: Input<'close'>, call: Call): Promise<TaskView> {
  const task = await findTask(services, id);
  await submit(services, call, task, { kind: 'close', pid });
  return viewOf(services, task);
}

/** Lets the tasks go on whose `heeler open` has died. */
export async function closeAbandoned({ engine, hosts }: Uses<'engine' | 'hosts'>): Promise<void> {
  for (const { id, openedBy } of [...engine.fleet.tasks.values()].filter((task) => task.openedBy)) {
    if (!openedBy || openedBy.host !== hosts.host || (await isStillRunning(openedBy))) continue;
    const orders = [{ task: id, action: { kind: 'close', pid: openedBy.pid } } as const];
    await engine.submit({ type: 'act', orders, request: `close ${openedBy.pid} ${openedBy.start}` });
  }
}
