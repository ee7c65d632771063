import type { Command } from 'commander';
import type { TaskView } from '../../../contract/views.ts';
import { BadInput } from '../../../core/errors.ts';
import { leftoverLines, noticeList, taskLine } from '../render.ts';
import { asMilliseconds, collect, connect, deadlineAfter, EXIT, JSON_FLAG, WAIT_FOR_DAEMON } from '../session.ts';
import { type JsonOption, present } from '../terminal.ts';
import { openCommand } from './open.ts';

function withDetail(task: TaskView): string {
  const line = task.detail ? `${taskLine(task)}: ${task.detail}` : taskLine(task);
  return [line, ...(task.ended_at ? leftoverLines(task) : [])].join('\n  ');
}

export function inboxCommands(program: Command): void {
  program
    .command('inbox')
    .description('list the open notices; reading does not acknowledge them')
    .option('--wait', 'wait until there is one')
    .option('--timeout <duration>', 'with --wait, give up after this long and exit 124', asMilliseconds)
    .option('--all', 'list the latest 200, acknowledged or not')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { wait?: boolean; all?: boolean; timeout?: number }) => {
      const deadline = deadlineAfter(options.timeout);
      const notices = await connect().call(
        'inbox',
        { all: options.all, wait: options.wait, deadline },
        { ...WAIT_FOR_DAEMON, deadline },
      );
      present(options, notices, noticeList);
      if (options.wait && notices.length === 0) process.exitCode = EXIT.timedOut;
    });
  program
    .command('ack')
    .description('acknowledge notices')
    .argument('[ids...]', "notices' or tasks' ids")
    .option('--all', 'every open notice')
    .option('--done', 'every notice of a task that is done')
    .option(...JSON_FLAG)
    .action(async (ids: string[], options: JsonOption & { all?: boolean; done?: boolean }) => {
      if (ids.length === 0 && !options.all && !options.done)
        throw new BadInput('name the notices or tasks to acknowledge, or give --all');
      const notices = await connect().call('ack', { ids, all: options.all, done: options.done });
      present(options, notices, () =>
        notices.length > 0 ? `Acknowledged ${notices.map(({ id }) => id).join(', ')}.` : 'Nothing was open.',
      );
    });
}

export function actCommands(program: Command): void {
  const onTask = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<id>')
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
        options: JsonOption & { note?: string; check?: string[]; agent?: string },
      ) => {
        const tasks = await connect().call('retryAll', {
          ids: [first, ...more],
          note: options.note,
          checks: options.check,
          agent: options.agent,
        });
        present(options, more.length > 0 ? tasks : tasks[0], () => tasks.map(withDetail).join('\n'));
      },
    );
  onTask('accept', "take an escalated task's work as it is").action(async (id: string, options: JsonOption) => {
    const task = await connect().call('accept', { id }, WAIT_FOR_DAEMON);
    present(options, task, withDetail);
    if (task.state === 'escalated') process.exitCode = EXIT.failure;
  });
  onTask('cancel', 'stop a task, and keep its work on its branch').action(async (id: string, options: JsonOption) => {
    const task = await connect().call('cancel', { id }, WAIT_FOR_DAEMON);
    present(options, task, withDetail);
    if (task.state !== 'cancelled') process.exitCode = EXIT.failure;
  });
  const delivering = (name: 'merge' | 'check' | 'revert', description: string): Command =>
    onTask(name, description).action(async (id: string, options: JsonOption) => {
      const task = await connect().call(name, { id }, WAIT_FOR_DAEMON);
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
    .action(async (id: string, text: string, options: JsonOption) => {
      const { reaches, ...task } = await connect().call('tell', { id, text });
      const outcome =
        reaches === 'running_agent'
          ? 'The running agent gets it after its next tool call.'
          : 'The next attempt gets it, if there is one.';
      present(options, task, () => `${outcome} \`heeler show ${task.id}\` says when it has.`);
    });
}
