import { Argument, type Command } from 'commander';
import { connect, JSON_FLAG } from '../session.ts';
import { type JsonOption, present } from '../terminal.ts';

export function issueCommands(program: Command): void {
  program
    .command('issues')
    .description("make a task of each of this repository's issues that a trusted person labels")
    .addArgument(new Argument('[switch]', 'without it, list where that is on').choices(['on', 'off']))
    .option(...JSON_FLAG)
    .action(async (turn: 'on' | 'off' | undefined, options: JsonOption) => {
      const watches = await connect().call('issues', { on: turn && turn === 'on' });
      const lines = watches.map(({ repository, label, repo, host, target }) => {
        const which = label === null ? 'Labelled issues' : `Issues labelled ${JSON.stringify(label)}`;
        return `${which} of ${repository} become tasks in ${repo}${host ? ` on ${host}` : ''}, for ${target}.`;
      });
      present(options, watches, () => lines.join('\n') || 'No issues become tasks.');
    });
}
