import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text/format.ts';
import type { Bot } from '../../platform/config/bots.ts';
import { type Execution, execute } from '../../platform/system/execute.ts';
import type { Environment } from '../../platform/system/home.ts';
import { maskFor } from '../../platform/system/secrets.ts';
import { parseJson } from '../../platform/system/text.ts';

const TIMEOUT_MS = 20_000;
const KEY_ON_STDIN_SINCE = '0.8.1';
const HISTORY_SINCE = '0.5.2';
const DAY_MS = 86_400_000;

interface Schedule {
  id: string;
  prompt: string;
}

/** What cokacdir writes down when a run has ended. */
export interface RunRecord {
  status: 'ok' | 'cancelled' | 'error';
  response?: string;
  error?: string;
}

/** cokacdir has refused, or could not be run. */
export class SchedulerFault extends Error {}

/** cokacdir's command line, for one bot. It only writes files, on which the bot's server acts later. */
export class Scheduler {
  private version: string | undefined;

  constructor(
    private readonly command: string[],
    private readonly bot: Bot,
    private readonly place: { cwd: string; env: Environment },
  ) {}

  /** Returns the schedule's id. The prompt must fit one chat message, and not start with "--". */
  async runNow(prompt: string): Promise<string> {
    // A past time runs at once. Noon two days ago is past in every zone, and daylight saving never skips it.
    const past = `${new Date(Date.now() - 2 * DAY_MS).toISOString().slice(0, 10)} 12:00:00`;
    return (await this.ask<{ id: string }>('--cron', prompt, '--at', past, '--once')).id;
  }

  /** The ids of the schedules whose prompt holds the text. One leaves the list just before its run starts. */
  async waiting(text = ''): Promise<string[]> {
    return (await this.schedules()).filter(({ prompt }) => prompt.includes(text)).map(({ id }) => id);
  }

  async schedules(): Promise<Schedule[]> {
    return (await this.ask<{ schedules: Schedule[] }>('--cron-list')).schedules;
  }

  keepsHistory(): Promise<boolean> {
    return this.isAtLeast(HISTORY_SINCE);
  }

  /** Null while the run is under way, if it was lost, and in versions that keep no history. */
  async record(id: string): Promise<RunRecord | null> {
    const answer = await this.ask<{ history: RunRecord[] }>('--cron-history', id).catch(() => null);
    return answer?.history.at(-1) ?? null;
  }

  /** Removes the waiting schedules whose prompt holds the text. It never stops a run. */
  async withdraw(text: string): Promise<void> {
    for (const id of await this.waiting(text))
      await this.ask('--cron-remove', id).catch(async (error) => {
        // It may have started meanwhile.
        if ((await this.waiting()).includes(id)) throw error;
      });
  }

  private async isAtLeast(version: string): Promise<boolean> {
    this.version ??= /\d+\.\d+\.\d+/.exec((await this.run(['--version'])).stdout.toString())?.[0];
    if (!this.version) throw new SchedulerFault(`${this.command[0]} --version names no version, so it is not cokacdir`);
    return this.version.localeCompare(version, 'en', { numeric: true }) >= 0;
  }

  private async ask<Answer>(...args: string[]): Promise<Answer> {
    const { key, chat } = this.bot;
    const { stdout, stderr } = await ((await this.isAtLeast(KEY_ON_STDIN_SINCE))
      ? this.run([...args, '--chat', chat, '--key-stdin'], `${key}\n`)
      : this.run([...args, '--chat', chat, '--key', key]));
    // Some versions exit 0 whatever happened.
    const answer = parseJson<Answer & { status: string }>(stdout.toString());
    if (answer?.status === 'ok') return answer;
    const complaint = parseJson<{ message?: string }>(stderr)?.message ?? (stderr || 'it gave no answer');
    throw new SchedulerFault(`cokacdir ${args[0]} failed: ${oneLine(maskFor({ key })(complaint), 300)}`);
  }

  private run(args: string[], input?: string): Promise<Execution> {
    const [program = '', ...first] = this.command;
    return execute(program, [...first, ...args], { ...this.place, input, timeout: TIMEOUT_MS }).catch((error) => {
      throw new SchedulerFault(messageOf(error));
    });
  }
}
