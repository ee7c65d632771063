import { type Command, Option } from 'commander';
import { TASK_STATES } from '../../../core/task/phase.ts';
import type { LogEntry } from '../../../platform/store/task-logs.ts';
import { listRows, listTasks } from '../../socket/list-tasks.ts';
import { readLog } from '../follow.ts';
import { deathList, logLines, taskLine, taskPage, taskTable } from '../render.ts';
import {
  asCount,
  asMilliseconds,
  collect,
  connect,
  deadlineAfter,
  exitStatusOf,
  JSON_FLAG,
  REPO_FLAG,
  WAIT_FOR_DAEMON,
} from '../session.ts';
import { type JsonOption, present, print, printJson, remark } from '../terminal.ts';

const RECENT_TASKS = 20;

interface ListOptions extends JsonOption {
  state?: string[];
  team?: string;
  repo?: string;
  all?: boolean;
  watch?: boolean;
  limit?: number;
}

export function lookCommands(program: Command): void {
  program
    .command('ls')
    .description('list tasks')
    .addOption(
      new Option('--state <state>', 'only tasks in this state (repeatable)').choices(TASK_STATES).argParser(collect),
    )
    .option('--team <name>', "only this team's tasks")
    .option(...REPO_FLAG)
    .option(
      '--limit <number>',
      `how many done and cancelled tasks to list (default: ${RECENT_TASKS}; with --json, all)`,
      asCount,
    )
    .option('--all', 'list all of them')
    .addOption(new Option('-w, --watch', 'keep the list up to date until Ctrl-C').conflicts(['json', 'all']))
    .option(...JSON_FLAG)
    .action(list);
  program
    .command('show')
    .description('show a task: its state, checks, attempts and history')
    .argument('<id>')
    .option(...JSON_FLAG)
    .action(async (id: string, options: JsonOption) =>
      present(options, await connect().call('show', { id }), taskPage),
    );
  program
    .command('logs')
    .description("print what a task's agents and checks did")
    .argument('<id>', "a task, or one attempt's id")
    .option('-f, --follow', 'go on until the task ends')
    .option(...JSON_FLAG)
    .action(logs);
  program
    .command('diff')
    .description('print all that a task has changed')
    .argument('<id>')
    .option('--stat', 'print only the names and sizes')
    .option(...JSON_FLAG)
    .action(async (id: string, options: JsonOption & { stat?: boolean }) => {
      const result = await connect().call('diff', { id, stat: options.stat });
      // A patch in a pipe must stay exact, carriage returns and all.
      if (options.json || process.stdout.isTTY) present(options, result, ({ diff }) => diff.trimEnd());
      else process.stdout.write(result.diff);
      if (result.masked) remark('heeler: a secret is shown as [masked], so this patch differs from the work');
    });
  program
    .command('report')
    .description("print a task's Markdown report")
    .argument('<id>')
    .option(...JSON_FLAG)
    .action(async (id: string, options: JsonOption) =>
      present(options, await connect().call('report', { id }), ({ report }) => report.trimEnd()),
    );
  program
    .command('deaths')
    .description('list the attempts that died, with the evidence and what heeler did')
    .argument('[id]', 'only those of this task')
    .option('--limit <number>', 'how many, the latest', asCount, 100)
    .option(...JSON_FLAG)
    .action(async (id: string | undefined, options: JsonOption & { limit: number }) =>
      present(options, await connect().call('deaths', { id, limit: options.limit }), deathList),
    );
  program
    .command('wait')
    .description('wait until tasks have ended; exit 0 if all are done, 1 if not, 124 on timeout')
    .argument('[ids...]', 'default: all that are under way or not acknowledged, but for those behind an escalated task')
    .option('--timeout <duration>', 'give up after this long, such as 30s', asMilliseconds)
    .option(...JSON_FLAG)
    .action(async (ids: string[], options: JsonOption & { timeout?: number }) => {
      const deadline = deadlineAfter(options.timeout);
      const tasks = await connect().call('wait', { ids, deadline }, { ...WAIT_FOR_DAEMON, deadline });
      present(options, tasks, () => tasks.map(taskLine).join('\n'));
      process.exitCode = exitStatusOf(tasks, deadline);
    });
}

async function list(options: ListOptions): Promise<void> {
  const finished = options.limit ?? (options.all || options.json ? undefined : RECENT_TASKS);
  const params = { states: options.state, team: options.team, repo: options.repo, finished };
  if (options.watch) return (await import('../watch.ts')).watchTasks(params);
  if (options.json) return printJson((await listTasks(connect(), params)).tasks);
  const { tasks, more } = await listRows(connect(), params);
  print(tasks.length > 0 ? taskTable(tasks) : 'No tasks. `heeler add "what to do"` queues one.');
  if (more) remark('Older finished tasks are left out; --all lists them.');
}

async function logs(id: string, options: JsonOption & { follow?: boolean }): Promise<void> {
  let separator = '[';
  // One array, written as its entries come, so that following works with --json too.
  const asJson = (entries: LogEntry[]): void => {
    for (const entry of entries) {
      process.stdout.write(`${separator}\n${JSON.stringify({ ...entry, at: new Date(entry.at).toISOString() })}`);
      separator = ',';
    }
  };
  await readLog(
    connect(),
    id,
    options.follow ?? false,
    options.json ? asJson : (entries) => print(entries.map(logLines).join('\n')),
  );
  if (options.json) print(separator === '[' ? '[]' : '\n]');
}
