import type { Command } from 'commander';
import { plural } from '../../../core/text/format.ts';
import { connect, JSON_FLAG, WAIT_FOR_DAEMON } from '../session.ts';
import { type JsonOption, present } from '../terminal.ts';

export function hostCommands(program: Command): void {
  program
    .command('drain')
    .description('let a host finish its attempts and take no new ones, as before an upgrade')
    .argument('[host]', 'default: this one')
    .option('--wait', 'return only when it has finished them')
    .option(...JSON_FLAG)
    .action(async (host: string | undefined, options: JsonOption & { wait?: boolean }) =>
      present(
        options,
        await connect().call('drain', { host, draining: true, wait: options.wait }, WAIT_FOR_DAEMON),
        ({ name, running }) =>
          `${name} takes no new attempts until \`heeler undrain ${name}\`. It has ${plural(running, 'task')} running.`,
      ),
    );
  program
    .command('undrain')
    .description('let a drained host take work again')
    .argument('[host]', 'default: this one')
    .option(...JSON_FLAG)
    .action(async (host: string | undefined, options: JsonOption) =>
      present(
        options,
        await connect().call('drain', { host, draining: false }),
        ({ name }) => `${name} takes work again.`,
      ),
    );
  program
    .command('migrate')
    .description("copy this home's SQLite database and logs into an empty PostgreSQL database")
    .requiredOption('--to <url>', 'such as postgres://user@server/heeler; PGPASSWORD keeps the password out of it')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { to: string }) => {
      const client = connect();
      const { moveHome } = await import('../../socket/move.ts');
      present(options, await moveHome(client, process.env, options.to), ({ database, host, rows }) =>
        [
          `Copied ${plural(rows.tasks ?? 0, 'task')} and ${plural(rows.notices ?? 0, 'notice')} to ${database}, as the host ${host}.`,
          `The daemon is stopped, and any agents are still running. Set database in ${client.home.config}, and run \`heeler up\`.`,
        ].join('\n'),
      );
    });
}
