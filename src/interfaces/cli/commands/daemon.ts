import type { Command } from 'commander';
import type { Output } from '../../../contract/operations.ts';
import { listed, plural } from '../../../core/text/format.ts';
import { asMilliseconds, connect, JSON_FLAG } from '../session.ts';
import { statusPage } from '../status-page.ts';
import { type JsonOption, present } from '../terminal.ts';

export function daemonCommands(program: Command): void {
  program
    .command('status')
    .description('show the daemon, the tasks under way and each pause')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => present(options, await connect().call('status', {}), statusPage));
  const onAgents = (name: 'pause' | 'resume', description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('[agent]', 'default: all agents')
      .option(...JSON_FLAG)
      .action(async (agent: string | undefined, options: JsonOption) =>
        present(options, await connect().call(name, { agent }), statusPage),
      );
  onAgents('pause', 'hold new attempts; those that are running go on');
  onAgents('resume', "end a pause of any cause; the tasks that it held take this shell's environment");
  program
    .command('up')
    .description('start the daemon; any command that needs it does so too')
    .option('--foreground', 'stay attached, and log to standard error')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { foreground?: boolean }) => {
      if (options.foreground)
        process.exitCode = await (await import('../../socket/start.ts')).runInForeground(connect().home, process.env);
      else present(options, await connect().call('status', {}), statusPage);
    });
  program
    .command('down')
    .description('stop the daemon; agents keep running, and the next daemon adopts them')
    .option('--kill', 'end the agents too and save their work; the next daemon starts their tasks again')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { kill?: boolean }) => {
      const stopped = await connect().stop(options.kill ?? false);
      const outcome = options.kill
        ? 'The daemon and its agents have stopped.'
        : 'The daemon has stopped. Any agents are still running.';
      present(options, { stopped }, () => (stopped ? outcome : 'The daemon was not running.'));
    });
  program
    .command('gc')
    .description('forget old, acknowledged tasks and idle workspaces; never unsaved or unmerged work')
    .option('--older-than <duration>', 'default: the retention setting', asMilliseconds)
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { olderThan?: number }) =>
      present(options, await connect().call('gc', { olderThan: options.olderThan }), gcSummary),
    );
}

function gcSummary({ tasks, branches, kept }: Output<'gc'>): string {
  const summary = `Forgot ${plural(tasks, 'task')}. Merged branches deleted: ${branches}. The pool of idle workspaces is empty.`;
  return kept.length > 0 ? `${summary}\nKept, because their worktrees hold unsaved work: ${listed(kept, 20)}` : summary;
}
