import type { Command } from 'commander';
import { readLog } from '../follow.ts';
import { logLines, taskLine } from '../render.ts';
import {
  asCount,
  asMilliseconds,
  connect,
  deadlineAfter,
  exitStatusOf,
  JSON_FLAG,
  WAIT_FOR_DAEMON,
} from '../session.ts';
import { deathList, taskPage } from '../task-page.ts';
import { JsonArray, type JsonOption, present, print, remark } from '../terminal.ts';
import { listCommand } from './list.ts';

export function lookCommands(program: Command): void {
  listCommand(program);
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

async function logs(id: string, { json, follow = false }: JsonOption & { follow?: boolean }): Promise<void> {
  if (!json) return readLog(connect(), id, follow, (entries) => print(entries.map(logLines).join('\n')));
  const array = new JsonArray();
  await readLog(connect(), id, follow, (entries) =>
    array.add(entries.map((entry) => JSON.stringify({ ...entry, at: new Date(entry.at).toISOString() }))),
  );
  array.end();
}
