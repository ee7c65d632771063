import type { Command } from 'commander';
import { connect, JSON_FLAG, REPO_FLAG } from '../session.ts';
import { type JsonOption, present, remark } from '../terminal.ts';
import { hookCommand } from './hook.ts';

export function integrationCommands(program: Command): void {
  program
    .command('ui')
    .description("open the dashboard; tasks that are added there get this shell's directory and environment")
    .option('--no-open', 'only print its address')
    .option(...REPO_FLAG)
    .option('--revoke', 'end all the links and API tokens that this command has given out')
    .option(...JSON_FLAG)
    .action(ui);
  hookCommand(program);
  program
    .command('mcp')
    .description('serve the Model Context Protocol on standard input and output')
    .action(async () => (await import('#mcp')).serveMcp());
}

async function ui(options: JsonOption & { open: boolean; revoke?: boolean; repo?: string }): Promise<void> {
  if (options.revoke) {
    const outcome = await connect().call('revokeDashboards', {});
    return present(options, outcome, () => 'No link or API token works any more. `heeler ui` gives a new one.');
  }
  const { launch_url, ...address } = await connect().call('dashboardAddress', {
    withTicket: options.open,
    repo: options.repo,
  });
  present(options, address, ({ url }) => url);
  const fault = launch_url && (await import('#offline')).openInBrowser(launch_url, process.env);
  if (fault) remark(`heeler: ${fault}`);
}
