import { Argument, type Command } from 'commander';
import { connect, EXIT, JSON_FLAG } from '../session.ts';
import { columns, type JsonOption, present, print } from '../terminal.ts';

/** These need the configuration's schema and the adapters, which the other commands must not pay for loading. */
const offline = (): Promise<typeof import('#offline')> => import('#offline');

export function setupCommands(program: Command): void {
  program
    .command('demo')
    .description('see the whole product on a scratch repository with scripted agents; needs no key')
    .action(async () => (await offline()).demo(print));
  program
    .command('init')
    .description('write a commented heeler.toml with the set-up and checks that it finds')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) =>
      present(options, (await offline()).init(process.cwd()), ({ file, setup, checks }) => {
        const found = columns([
          ['  set-up', setup ?? 'none found'],
          ['  checks', checks.map(({ run }) => run).join(', ') || 'none found: add one'],
        ]);
        return `Wrote ${file}\n${found}`;
      }),
    );
  program
    .command('doctor')
    .description('check this machine, the settings and the agents')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => {
      const client = connect();
      const findings = await (await offline()).doctor(
        client.home,
        process.cwd(),
        process.env,
        await client.isRunning(),
      );
      present(options, findings, () => columns(findings.map(({ status, name, detail }) => [status, name, detail])));
      const failed = findings.filter(({ status }) => status === 'fail');
      if (failed.length > 0)
        process.exitCode = failed.some(({ name }) => name === 'settings') ? EXIT.badInput : EXIT.failure;
    });

  const what = (): Argument => new Argument('<what>').choices(['service']);
  program
    .command('install')
    .description('keep the daemon alive under systemd or launchd')
    .addArgument(what())
    .option(...JSON_FLAG)
    .action(async (_: string, options: JsonOption) => {
      const client = connect();
      present(
        options,
        await (await offline()).installService(client.home, process.env, () => client.stop(false)),
        ({ text }) => text,
      );
    });
  program
    .command('uninstall')
    .description('undo install')
    .addArgument(what())
    .option(...JSON_FLAG)
    .action(async (_: string, options: JsonOption) =>
      present(options, await (await offline()).uninstallService(connect().home, process.env), ({ text }) => text),
    );
}
