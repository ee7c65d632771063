import { existsSync } from 'node:fs';
import { BadInput, Refusal } from '../../core/errors.ts';
import type { Moved } from '../../integrations/cluster/move.ts';
import { execute } from '../../platform/system/execute.ts';
import type { Environment } from '../../platform/system/home.ts';
import { moveCommand } from '../../platform/system/installation.ts';
import type { Client } from './client.ts';

/** Runs the move in the program that has the database drivers. It checks first, so a bad URL stops no daemon. */
export async function moveHome(client: Client, env: Environment, url: string): Promise<Moved> {
  const { home } = client;
  if (!existsSync(home.database)) throw new Refusal(`there is nothing to move: ${home.database} does not exist`);
  const [node = '', ...args] = moveCommand;
  const run = async (step: 'look' | 'move'): Promise<string> => {
    const { exit, stdout, stderr } = await execute(node, [...args, step], { cwd: home.root, env, input: url });
    if (exit !== 0) throw new (exit === 2 ? BadInput : Refusal)(stderr);
    return stdout.toString();
  };
  await run('look');
  await client.stop(false);
  return JSON.parse(await run('move'));
}
