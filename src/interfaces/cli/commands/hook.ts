import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { HookPayload } from '../../../contract/hook.ts';
import { LIMITS } from '../../../contract/limits.ts';
import { messageOf } from '../../../core/errors.ts';
import { keepMissed } from '../../../execution/sessions/missed.ts';
import { parsePayload } from '../../../execution/sessions/payload.ts';
import { RUN_MARKER } from '../../../platform/system/environment.ts';
import type { Client } from '../../socket/client.ts';
import { readInput } from '../input.ts';
import { connect } from '../session.ts';
import { printJson, remark } from '../terminal.ts';

/** A daemon that is frozen must not hold up the agent. */
const TIMEOUT_MS = 3_000;
/** With this status, an `asyncRewake` hook wakes Claude Code with its standard error. */
const WAKE = 2;

export function hookCommand(program: Command): void {
  program
    .command('hook')
    .description('take one Claude Code hook payload on standard input; it never fails the agent')
    .option('--wake', 'wait for a notice of this orchestrator, print it to standard error and exit 2')
    .option('--http', "print the settings of the same hook over HTTP, and turn on the daemon's listener")
    .action(async (options: { wake?: boolean; http?: boolean }) => {
      if (options.http) return printHttpHook();
      // A worker that heeler started is watched through its event stream.
      if (process.env[RUN_MARKER]) return undefined;
      try {
        const payload = parsePayload(await readInput('-', 'the hook payload', LIMITS.hookBytes));
        await (options.wake ? awaitNotices : report)(connect(), payload);
      } catch (error) {
        remark(`heeler: ${messageOf(error)}`);
      }
      return undefined;
    });
}

async function report(client: Client, payload: HookPayload): Promise<void> {
  const answer = await client.callIfRunning('hook', { payload }, TIMEOUT_MS);
  if (!answer) await keepMissed(client.home, payload, process.env);
  if (answer?.output) process.stdout.write(`${JSON.stringify(answer.output)}\n`);
  if (answer?.warning) remark(`heeler: ${answer.warning}`);
}

async function awaitNotices(client: Client, { session_id, hook_event_name }: HookPayload): Promise<void> {
  // The other events cover a person's Esc, which ends a turn with no hook. Headless, waiting would hold the turn up.
  if (!hook_event_name.startsWith('Stop') && process.env.CLAUDE_CODE_ENTRYPOINT?.startsWith('sdk')) return;
  // A daemon that was stopped has removed its socket. One that crashed has not, and is on its way back.
  if (!existsSync(client.home.socket)) return;
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(), 1_000).unref();
  const hasReplied = hook_event_name === 'Stop' || hook_event_name === 'PostToolUse';
  const words = await client.call('awaitNotices', { session: session_id, hasReplied }, { onStopped() {} });
  if (words === null) return;
  remark(words);
  process.exitCode = WAKE;
}

async function printHttpHook(): Promise<void> {
  const { url, token } = await connect().call('hookAddress', {});
  const variables = {
    'X-Heeler-Task-Id': 'HEELER_TASK_ID',
    'X-Heeler-Team': 'HEELER_TEAM',
    'X-Heeler-Run': RUN_MARKER,
  };
  const headers = Object.fromEntries(Object.entries(variables).map(([header, name]) => [header, `$${name}`]));
  printJson({
    type: 'http',
    url,
    headers: { Authorization: `Bearer ${token}`, ...headers },
    allowedEnvVars: Object.values(variables),
  });
}
