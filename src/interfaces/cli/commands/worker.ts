import type { Command } from 'commander';
import { claimOutcome } from '../../socket/claim-outcome.ts';
import { connect, EXIT, JSON_FLAG, WAIT_FOR_DAEMON } from '../session.ts';
import { type JsonOption, present, remark } from '../terminal.ts';

export function workerCommands(program: Command): void {
  program
    .command('done')
    .description('claim to have finished; for an attached agent, run the gate now and print its result')
    .argument('[id]', "default: the worker's own task")
    .option('--summary <text>', 'what was done')
    .option(...JSON_FLAG)
    .action((id: string | undefined, options: JsonOption & { summary?: string }) =>
      claim(options, { id, blocked: false, text: options.summary ?? '' }),
    );
  program
    .command('blocked')
    .description('escalate the task with a question for a person')
    .argument('<text>')
    .option('--id <id>', "default: the worker's own task")
    .option(...JSON_FLAG)
    .action((text: string, options: JsonOption & { id?: string }) =>
      claim(options, { id: options.id, blocked: true, text }),
    );
}

async function claim(options: JsonOption, params: { id?: string; blocked: boolean; text: string }): Promise<void> {
  const task = await connect().call('claim', params, WAIT_FOR_DAEMON);
  const { text, isRejected } = claimOutcome(task, params.blocked);
  // A plain worker's standard output is its summary, which these words are no part of.
  if (task.attached || options.json) present(options, task, () => text);
  else remark(text);
  if (isRejected) process.exitCode = EXIT.failure;
}
