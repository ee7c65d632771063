import type { Command } from 'commander';
import { BadInput } from '../../../core/errors.ts';
import { inboxPage } from '../inbox-page.ts';
import { asMilliseconds, connect, deadlineAfter, EXIT, JSON_FLAG, REPO_FLAG, WAIT_FOR_DAEMON } from '../session.ts';
import { type JsonOption, present } from '../terminal.ts';

export function inboxCommands(program: Command): void {
  program
    .command('inbox')
    .description('list the open notices; reading does not acknowledge them')
    .option('--wait', 'wait until there is one')
    .option('--timeout <duration>', 'with --wait, give up after this long and exit 124', asMilliseconds)
    .option('--all', 'list the latest 200, acknowledged or not')
    .option(...REPO_FLAG)
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { wait?: boolean; all?: boolean; repo?: string; timeout?: number }) => {
      const deadline = deadlineAfter(options.timeout);
      const notices = await connect().call(
        'inbox',
        { all: options.all, wait: options.wait, repo: options.repo, deadline },
        { ...WAIT_FOR_DAEMON, deadline },
      );
      const hasSummary = !options.json && !options.all && notices.length > 0;
      const summary = hasSummary ? await connect().call('inboxSummary', { repo: options.repo }) : [];
      present(options, notices, () => inboxPage(summary, notices));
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
