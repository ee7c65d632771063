import type { Command } from 'commander';
import { LIMITS } from '../../../contract/limits.ts';
import type { Output } from '../../../contract/operations.ts';
import { BadInput } from '../../../core/errors.ts';
import type { Client } from '../../socket/client.ts';
import { abridger } from '../abridge.ts';
import { readLog } from '../follow.ts';
import { readInput } from '../input.ts';
import { logLines, plannedTable, taskLine } from '../render.ts';
import { asNumber, collect, connect, EXIT, exitStatusOf, JSON_FLAG, WAIT_FOR_DAEMON } from '../session.ts';
import { flushed, type JsonOption, present, remark } from '../terminal.ts';

interface AddOptions extends JsonOption {
  file?: string;
  plan?: string;
  tag?: string;
  parallel?: boolean;
  dryRun?: boolean;
  ack?: boolean;
  id?: string;
  issue?: number;
  readOnly?: boolean;
  changesTests?: boolean;
  budgetUsd?: number;
}

const WAITING_NEWS_MS = 2_000;

function withTaskOptions(command: Command): Command {
  return command
    .argument('[prompt]', 'what to do, or - to read it from standard input')
    .option('--file <file>', 'read the prompt from a file')
    .option('--plan <file>', 'add the open items of a checklist or another plan; other flags are their defaults')
    .option('--issue <number>', "resolve an issue of the repository's forge; a prompt adds to it", (text) =>
      asNumber(text.replace(/^#/, '')),
    )
    .option('--parallel', 'with --plan: an item waits only for what it names, and not for the items above it')
    .option('--tag <name>', "with --plan: which of Task Master's tags to read")
    .option('--id <id>', 'the id to give it; adding the same task again then does nothing')
    .option('--title <text>', 'its name, and the subject of its commit')
    .option('--agent <name>', 'the agent that works on it')
    .option('--team <name>', 'the team that it belongs to')
    .option('--check <command>', "a command, or a configured check's name, that must pass (repeatable)", collect)
    .option('--after <id>', "start from another task's work when that is done (repeatable)", collect)
    .option('--merge', 'merge it into the target branch once it has passed')
    .option('--target <branch>', 'the branch to start from and merge into (default: the current one)')
    .option('--host <name>', 'among several machines, the only one that may work on it')
    .option('--read-only', "a question: no change is expected, and the agent's answer is the result")
    .option('--changes-tests', 'it is meant to change what existing tests expect')
    .option('--priority <number>', 'higher starts sooner (default: 0)', asNumber)
    .option('--timeout <duration>', 'the running time after which it escalates, such as 90m')
    .option('--budget-usd <dollars>', 'the cost at which it escalates', asNumber)
    .option(...JSON_FLAG);
}

export function addCommands(program: Command): void {
  withTaskOptions(program.command('run').description('add a task, follow it, and print the result'))
    .option('--ack', 'acknowledge the result even when standard output is not a terminal')
    .addHelpText('after', '\nExample:\n  heeler run "fix the failing test" --check "npm test"')
    .action(run);
  withTaskOptions(program.command('add').description('queue a task and print its id'))
    .option('--dry-run', 'add nothing, and show what would be added')
    .addHelpText(
      'after',
      '\nExamples:\n  heeler add "add a --verbose flag" --check "npm test" --merge\n  heeler add --plan TODO.md --dry-run',
    )
    .action(async (prompt: string | undefined, options: AddOptions) => {
      const { tasks, would_add } = await add(connect(), prompt, options);
      if (would_add) present(options, would_add, plannedTable);
      else present(options, options.plan ? tasks : tasks[0], () => tasks.map(({ id }) => id).join('\n'));
    });
}

async function add(client: Client, argument: string | undefined, options: AddOptions): Promise<Output<'addPlan'>> {
  const { file, plan: planFile, tag, parallel, dryRun, json: _json, ack: _ack, ...taskFlags } = options;
  const { readOnly, changesTests, budgetUsd, ...flags } = taskFlags;
  const sources = [argument, file, planFile].filter((source) => source !== undefined);
  if (sources.length > 1 || (sources.length === 0 && flags.issue === undefined))
    throw new BadInput('give one of: a prompt, - for standard input, --file or --plan');
  if (planFile !== undefined && flags.issue !== undefined) throw new BadInput('give --issue or --plan, not both');
  if (planFile !== undefined && flags.id !== undefined)
    throw new BadInput('--id names one task; give the ids in the plan');
  if (planFile === undefined && (tag !== undefined || parallel)) throw new BadInput('--tag and --parallel need --plan');

  const promptFile = argument === '-' ? argument : file;
  const prompt = promptFile === undefined ? argument : await readInput(promptFile, 'the prompt', LIMITS.promptBytes);
  const plan =
    planFile === undefined
      ? undefined
      : { file: planFile, tag, parallel, text: await readInput(planFile, 'the plan', LIMITS.planBytes) };
  const added = await client.call('addPlan', {
    entry: { ...flags, prompt, read_only: readOnly, changes_tests: changesTests, budget_usd: budgetUsd },
    plan,
    dry_run: dryRun,
  });
  for (const note of added.notes) remark(`heeler: ${note}`);
  return added;
}

async function run(prompt: string | undefined, options: AddOptions): Promise<void> {
  const client = connect();
  const ids = (await add(client, prompt, options)).tasks.map(({ id }) => id);
  // With no ids, it would wait for every task.
  if (ids.length === 0) return present(options, [], () => '');
  process.on('SIGINT', () => {
    const [subject, id] = ids.length === 1 ? [`${ids[0]} keeps`, ids[0]] : ['The tasks keep', 'ID'];
    remark(`\n${subject} running. \`heeler logs -f ${id}\` follows it, and \`heeler cancel ${id}\` stops it.`);
    process.exit(EXIT.interrupted);
  });

  remark(`Following ${ids.length === 1 ? ids[0] : `${ids.length} tasks`}`);
  const [only] = ids.length === 1 ? ids : [];
  if (only) await followProgress(client, only);
  const results = await client.call('results', { ids }, WAIT_FOR_DAEMON);
  const tasks = results.map(({ task }) => task);
  const notices = results.flatMap(({ notice }) => notice ?? []);
  // A read-only task's answer is its result, so it is printed whole.
  const answers = tasks
    .filter((task) => task.state === 'done' && task.changed_files.length === 0)
    .map(({ summary }) => summary);
  present(options, options.plan ? tasks : tasks[0], () =>
    [
      ...results.map(({ task, notice }) => notice?.text ?? `${taskLine(task)}: ${task.detail}`),
      ...answers.filter((text) => text.length > 800),
    ].join('\n\n'),
  );

  // Printing into a pipe proves nothing about whether anyone saw it.
  if (options.ack || process.stdout.isTTY) {
    await flushed();
    await client.call('ack', { ids: notices.map(({ id }) => id) });
  }
  process.exitCode = exitStatusOf(tasks, undefined);
}

async function followProgress(client: Client, id: string): Promise<void> {
  let lastNews = '';
  // A pause belongs to the agent, so it is not in the task's log.
  const tellOfWaiting = async (): Promise<void> => {
    const task = (await client.isRunning()) ? await client.call('show', { id }) : null;
    const news = task?.ended_at === null && task.detail ? `${task.detail} ${task.resume_at}` : '';
    const hint = task?.reason ? '\n`heeler status` and `heeler inbox` say more.' : '';
    if (task && news && news !== lastNews) remark(`${taskLine(task)}: ${task.detail}${hint}`);
    lastNews = news;
  };
  const timer = setInterval(() => tellOfWaiting().catch(() => {}), WAITING_NEWS_MS);
  const abridge = abridger(id);
  await readLog(client, id, true, (entries) => {
    const lines = entries.flatMap(abridge).map(logLines);
    if (lines.length > 0) remark(lines.join('\n'));
  }).finally(() => clearInterval(timer));
}
