import { type Command, Option } from 'commander';
import type { TaskRow } from '../../../app/operations/views.ts';
import type { Input } from '../../../contract/operations.ts';
import { TASK_STATES } from '../../../core/task/phase.ts';
import { listTasks } from '../../socket/list-tasks.ts';
import { TASK_HEADINGS, taskCells, taskTable } from '../render.ts';
import { asCount, collect, connect, JSON_FLAG, REPO_FLAG } from '../session.ts';
import { columns, flushed, JsonArray, type JsonOption, print, remark } from '../terminal.ts';

const NO_TASKS = 'No tasks. `heeler add "what to do"` queues one.';
const RECENT_TASKS = 20;

interface ListOptions extends JsonOption {
  state?: string[];
  team?: string;
  repo?: string;
  all?: boolean;
  watch?: boolean;
  limit?: number;
}

export function listCommand(program: Command): void {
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
}

async function list(options: ListOptions): Promise<void> {
  const finished = options.limit ?? (options.all || options.json ? undefined : RECENT_TASKS);
  const filter = { states: options.state, team: options.team, repo: options.repo, finished };
  if (options.watch) return (await import('../watch.ts')).watchTasks(filter);
  if (options.json) return streamJson(filter);
  return finished === undefined ? streamTable(filter) : printTable(filter);
}

async function printTable(filter: Input<'list'>): Promise<void> {
  const tasks: TaskRow[] = [];
  const { more } = await listTasks(connect(), 'listRows', filter, (page) => tasks.push(...page));
  print(tasks.length > 0 ? taskTable(tasks) : NO_TASKS);
  if (more) remark('Older finished tasks are left out; --all lists them.');
}

/** Each page is printed as it comes, so a column widens where a later page needs more room. */
async function streamTable(filter: Input<'list'>): Promise<void> {
  const client = connect();
  const repos = await client.call('repos', {});
  const widths: number[] = [];
  await listTasks(client, 'listRows', filter, (page) => {
    const rows = page.map((task) => taskCells(task, repos));
    if (rows.length > 0) print(columns(widths.length === 0 ? [TASK_HEADINGS, ...rows] : rows, widths));
    return flushed();
  });
  if (widths.length === 0) print(NO_TASKS);
}

async function streamJson(filter: Input<'list'>): Promise<void> {
  const array = new JsonArray();
  await listTasks(connect(), 'list', filter, (page) => {
    // Each is written inside a list of its own, which indents it.
    array.add(page.map((task) => JSON.stringify([task], null, 2).slice(2, -2)));
    return flushed();
  });
  array.end();
}
