import { gitMarker } from '../../platform/git/git.ts';
import { RUN_MARKER } from '../../platform/system/environment.ts';
import { execute } from '../../platform/system/execute.ts';
import type { Home } from '../../platform/system/home.ts';
import { daemonFile, SEND_ONLY } from '../../platform/system/installation.ts';
import { parseJson } from '../../platform/system/text.ts';
import type { Outcome, Outgoing } from './transport.ts';

/**
 * Sends a change from a process that outlives the daemon, and that the next daemon waits for. A forge leaves a change
 * half made if its sender goes: Gitea then has the pull request, but never starts its CI.
 */
export async function exchangeDetached(home: Home, outgoing: Outgoing): Promise<Outcome> {
  const env = { ...process.env, [RUN_MARKER]: gitMarker(home) };
  const options = { cwd: home.root, env, input: JSON.stringify(outgoing) };
  const { stdout } = await execute(process.execPath, [daemonFile, SEND_ONLY], options);
  return parseJson<Outcome>(stdout.toString()) ?? { fault: 'the request was cut short', mayHaveArrived: true };
}
