import { realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execute } from '../../platform/system/execute.ts';
import { isOlder } from '../../platform/system/versions.ts';
import type { Agent } from './resolve.ts';
import { readSettings } from './settings-file.ts';

const TIMEOUT_MS = 15_000;

/** By command, and by the file behind it, so that an upgrade is seen. */
const versions = new Map<string, Promise<string | undefined>>();

/** Why this version of the agent's program must not be used, or null. One that gives no version is let through. */
export async function versionFault(agent: Agent, command: string[]): Promise<string | null> {
  const { program, leastVersion } = agent.adapter;
  if (!program || !leastVersion) return null;
  // Another program, or a line of shell, may take `--version` for a task.
  const words = command.includes('-c') ? command.slice(0, 1) : command;
  if (!words.some((word) => word.includes(program))) return null;
  const file = realpathSync(command[0] as string);
  const key = JSON.stringify([command, file, statSync(file).ctimeMs]);
  const reading = versions.get(key) ?? readVersion(agent, command, file);
  versions.set(key, reading);
  const version = await reading;
  if (!version || !isOlder(version, leastVersion)) return null;
  // Not remembered, since the program behind a wrapper may be upgraded.
  versions.delete(key);
  return `heeler needs ${program} ${leastVersion} or later, and this is ${version}: upgrade it`;
}

async function readVersion({ adapter, env }: Agent, command: string[], file: string): Promise<string | undefined> {
  // Gemini CLI takes two seconds to answer, so an npm package is asked first.
  const { bin = {}, version } = readSettings<{ bin: object; version: string }>(join(file, '../../package.json'));
  if (Object.hasOwn(bin, `${adapter.program}`)) return version;
  const [program = '', ...args] = command;
  const options = { cwd: tmpdir(), env, timeout: TIMEOUT_MS };
  const answer = await execute(program, [...args, '--version'], options).catch(() => null);
  return /^[\w -]*?(\d+\.\d+\.\d+)/m.exec(`${answer?.stdout}`)?.[1];
}
