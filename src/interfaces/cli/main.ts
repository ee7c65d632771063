import { Command, CommanderError } from 'commander';
import { BadInput, messageOf } from '../../core/errors.ts';
import { version } from '../../platform/system/installation.ts';
import { actCommands } from './commands/act.ts';
import { addCommands } from './commands/add.ts';
import { auditCommands } from './commands/audit.ts';
import { daemonCommands } from './commands/daemon.ts';
import { hostCommands } from './commands/hosts.ts';
import { inboxCommands } from './commands/inbox.ts';
import { integrationCommands } from './commands/integrations.ts';
import { issueCommands } from './commands/issues.ts';
import { lookCommands } from './commands/look.ts';
import { setupCommands } from './commands/setup.ts';
import { workerCommands } from './commands/worker.ts';
import { EXIT } from './session.ts';
import { remark } from './terminal.ts';

const GROUPS: [string, (program: Command) => void][] = [
  ['Hand out work:', addCommands],
  ['Hand out work:', issueCommands],
  ['Look:', lookCommands],
  ['Look back:', auditCommands],
  ['Notices:', inboxCommands],
  ['Act on a task:', actCommands],
  ['For workers:', workerCommands],
  ['The daemon:', daemonCommands],
  ['Several machines:', hostCommands],
  ['Ways in:', integrationCommands],
  ['Set up:', setupCommands],
];

/** An error is one line, unless it shows an indented example. */
function complain(message: string): void {
  const text = message.trim().replace(/^error: /, '');
  remark(`heeler: ${text.includes(':\n\n  ') ? text : text.replace(/\s*\n\s*/g, ' ')}`);
}

function promptHint(message: string): string {
  if (!['add', 'run'].includes(process.argv[2] ?? '')) return '';
  if (message.includes('too many arguments')) return ' Put the prompt in quotes.';
  return /unknown option '[^']*\s/.test(message) ? '. Put -- before a prompt that starts with a dash.' : '';
}

async function main(): Promise<void> {
  if (process.platform === 'win32') throw new BadInput('native Windows is not supported; run heeler inside WSL');
  const program = new Command('heeler')
    .description(
      'Supervises coding agents that work unattended: every task ends checked or escalated, and someone acknowledges it.',
    )
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (message) => complain(`${message.trim()}${promptHint(message)}`) })
    .addHelpText(
      'after',
      '\nExit status: 0 success; 1 the task escalated or was cancelled, or the action failed; 2 bad input; 124 timed out.',
    );
  for (const [heading, register] of GROUPS) {
    register(program.commandsGroup(heading));
    // Defining a command takes time, and only help needs them all.
    if (program.commands.some((command) => command.name() === process.argv[2])) break;
  }
  await program.parseAsync();
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // Whoever was reading, `head` perhaps, has seen enough.
  if (error.code === 'EPIPE' || error.code === 'ECONNRESET') process.exit();
  complain(`the output could not be written: ${error.message}`);
  process.exit(EXIT.failure);
});

main().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.badInput;
    return;
  }
  complain(messageOf(error));
  // By name, because the lazily loaded commands have their own copy of each class.
  const statuses: Record<string, number> = { BadInput: EXIT.badInput, TimedOut: EXIT.timedOut };
  process.exitCode = statuses[(error as Error).name] ?? EXIT.failure;
});
