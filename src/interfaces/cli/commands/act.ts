import type { Command } from 'commander';
import type { TaskView } from '../../../contract/views.ts';
import { BadInput } from '../../../core/errors.ts';
import { taskLine } from '../render.ts';
import { collect, connect, EXIT, JSON_FLAG, WAIT_FOR_DAEMON } from '../session.ts';
import { leftoverLines } from '../task-page.ts';
import { type JsonOption, present } from '../terminal.ts';
import { openCommand } from './open.ts';

interface ActionOptions extends JsonOption {
  revision?: string;
}

function withDetail(task: TaskView): string {
  const line = task.detail ? `${taskLine(task)}: ${task.detail}` : taskLine(task);
  return [line, ...(task.ended_at ? leftoverLines(task) : [])].join('\n  ');
}

export function actCommands(program: Command): void {
  const onTask = (name: string, description: string, id = '<id>'): Command =>
    program
      .command(name)
      .description(description)
      .argument(id)
      .option('--revision <revision>', 'do nothing if the task has moved on from this, which `show --json` gives')
      .option(...JSON_FLAG);
  onTask('retry', 'run a task that has ended again, with fresh counts, settings and environment')
    .argument('[more...]', 'other tasks to retry in the same way, all or none')
    .option('--note <text>', 'tell the agent this')
    .option('--check <command>', "replace the task's own checks (repeatable)", collect)
    .option('--agent <name>', 'hand it to another agent')
    .action(
      async (
        first: string,
        more: string[],
        options: ActionOptions & { note?: string; check?: string[]; agent?: string },
      ) => {
        const tasks = await connect().call('retryAll', {
          ids: [first, ...more],
          revision: options.revision,
          note: options.note,
          checks: options.check,
          agent: options.agent,
        });
        present(options, more.length > 0 ? tasks : tasks[0], () => tasks.map(withDetail).join('\n'));
      },
    );
  onTask('accept', "take an escalated task's work as it is").action(async (id: string, options: ActionOptions) => {
    const task = await connect().call('accept', { id, revision: options.revision }, WAIT_FOR_DAEMON);
    present(options, task, withDetail);
    if (task.state === 'escalated') process.exitCode = EXIT.failure;
  });
  onTask('cancel', 'stop a task, and keep its work on its branch', '[id]')
    .option('--plan <file>', 'all the unfinished tasks of a plan, named by its file or by any of its tasks')
    .action(cancel);
  const delivering = (name: 'merge' | 'check' | 'revert', description: string): Command =>
    onTask(name, description).action(async (id: string, options: ActionOptions) => {
      const task = await connect().call(name, { id, revision: options.revision }, WAIT_FOR_DAEMON);
      const waits = `It is not ${name === 'check' ? 'through' : 'merged'} yet; \`heeler wait ${task.id}\` waits for that.`;
      present(options, task, () => (task.ended_at ? withDetail(task) : `${withDetail(task)}\n${waits}`));
      if (task.state === 'escalated') process.exitCode = EXIT.failure;
    });
  delivering('merge', "merge a task's work into its target branch, through the merge queue");
  delivering('check', 'run the gate again with no agent, after a fix by hand or on the target');
  delivering('revert', 'take a merged task back, through the merge queue');
  openCommand(program);
  onTask('tell', "send a message to a task's agent")
    .argument('<text>')
    .action(async (id: string, text: string, options: ActionOptions) => {
      const { reaches, ...task } = await connect().call('tell', { id, text, revision: options.revision });
      const outcome =
        reaches === 'running_agent'
          ? 'The running agent gets it after its next tool call.'
          : 'The next attempt gets it, if there is one.';
      present(options, task, () => `${outcome} \`heeler show ${task.id}\` says when it has.`);
    });
}

async function cancel(id: string | undefined, options: ActionOptions & { plan?: string }): Promise<void> {
  const { plan, revision } = options;
  let tasks: TaskView[];
  if (id !== undefined && plan === undefined)
    tasks = [await connect().call('cancel', { id, revision }, WAIT_FOR_DAEMON)];
  else if (id === undefined && plan !== undefined)
    tasks = await connect().call('cancelPlan', { plan }, WAIT_FOR_DAEMON);
  else throw new BadInput("give one of: a task's id, or --plan");
  present(
    options,
    plan === undefined ? tasks[0] : tasks,
    () => tasks.map(withDetail).join('\n') || 'Nothing was open.',
  );
  if (tasks.some(({ state }) => state !== 'cancelled')) process.exitCode = EXIT.failure;
}
