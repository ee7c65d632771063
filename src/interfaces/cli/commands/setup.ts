import { Argument, type Command } from 'commander';
import { existingWorkingDirectory } from '../../../platform/system/working-directory.ts';
import { connect, EXIT, JSON_FLAG } from '../session.ts';
import { columns, type JsonOption, present, print } from '../terminal.ts';

/** These need the configuration's schema and the adapters, which the other commands must not pay for loading. */
const offline = (): Promise<typeof import('#offline')> => import('#offline');

export function setupCommands(program: Command): void {
  program
    .command('demo')
    .description('see the whole product on a scratch repository with scripted agents; needs no key')
    .option('--ui', 'show it in the dashboard, until Ctrl-C')
    .option('--no-open', "with --ui, only print the dashboard's address")
    .action(async (options: { ui?: boolean; open: boolean }) => (await offline()).demo(print, options));
  program
    .command('init')
    .description('write a commented heeler.toml with the set-up and checks that it finds')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) =>
      present(
        options,
        await (await offline()).init(connect().home, existingWorkingDirectory(), process.env),
        ({ file, agent, setup, checks }) => {
          const found = columns([
            ...(agent ? [['  agent', agent]] : []),
            ['  set-up', setup ?? 'none found'],
            [
              '  checks',
              checks.map(({ run, dir }) => (dir ? `${run} (in ${dir})` : run)).join(', ') || 'none found: add one',
            ],
          ]);
          return `Wrote ${file}\n${found}`;
        },
      ),
    );
  program
    .command('doctor')
    .description('check this machine, the settings and the agents')
    .option('--gate', 'also run the set-up and the checks on the target, and again with the sources broken')
    .option('--notify', 'also send a trial message on every channel')
    .option(...JSON_FLAG)
    .action(doctor);

  const what = (): Argument => new Argument('<what>').choices(['claude', 'service']);
  program
    .command('install')
    .description('claude: add the plugin to Claude Code; service: keep the daemon alive under systemd or launchd')
    .addArgument(what())
    .option(...JSON_FLAG)
    .action(async (which: string, options: JsonOption) => {
      const [client, { installPlugin, installService }] = [connect(), await offline()];
      const change =
        which === 'claude'
          ? installPlugin(client.home, process.env)
          : await installService(client.home, process.env, () => client.stop(false));
      present(options, change, ({ text }) => text);
    });
  program
    .command('uninstall')
    .description('undo install')
    .addArgument(what())
    .option(...JSON_FLAG)
    .action(async (which: string, options: JsonOption) => {
      const { uninstallPlugin, uninstallService } = await offline();
      present(
        options,
        which === 'claude' ? uninstallPlugin(process.env) : await uninstallService(connect().home, process.env),
        ({ text }) => text,
      );
    });
  program
    .command('completions')
    .description('print the completions for a shell; for bash or zsh, eval "$(heeler completions SHELL)"')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (shell: 'bash' | 'zsh' | 'fish') => print((await import('../completions.ts')).SCRIPTS[shell]));
  program
    .command('complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      const found = await (await import('../completions.ts')).complete(program, words);
      print(found.map((candidate) => candidate.join('\t')).join('\n'));
      if (found.length === 0) process.exitCode = EXIT.failure;
    });
}

async function doctor(options: JsonOption & { notify?: boolean; gate?: boolean }): Promise<void> {
  const client = connect();
  const findings = await (await offline()).doctor(
    client.home,
    existingWorkingDirectory(),
    process.env,
    await client.isRunning(),
  );
  const hasBadSettings = findings.some(({ name, status }) => name === 'settings' && status === 'fail');
  const canTryGate = findings.some(({ name, status }) => name === 'gate' && status !== 'fail');
  if (options.gate && canTryGate) findings.push(...(await client.call('tryGate', {})));
  if (options.notify && !hasBadSettings) {
    const trials = await client.call('tryChannels', {});
    if (trials.length === 0)
      findings.push({ name: 'channels', status: 'fail', detail: `there is no [[notify]] in ${client.home.config}` });
    for (const { name, fault } of trials)
      findings.push({
        name: `channel ${name}`,
        status: fault ? 'fail' : 'ok',
        detail: fault ?? 'a trial message was sent',
      });
  }
  present(options, findings, () => columns(findings.map(({ status, name, detail }) => [status, name, detail])));
  if (findings.some(({ status }) => status === 'fail'))
    process.exitCode = hasBadSettings ? EXIT.badInput : EXIT.failure;
}
