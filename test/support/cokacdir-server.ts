import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { readJson, readJsonLines } from '../../src/platform/system/files.ts';
import { parseJson } from '../../src/platform/system/text.ts';
import { kill, type World } from './world.ts';

const LONGEST_CHAT_MESSAGE = 4_096;
/** cokacdir skips all permission checks, which Claude Code refuses to do as root. */
const CLAUDE = ['claude', '-p', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash,Read,Write,Edit,Agent'];

interface Address {
  key: string;
  chat: string;
}

interface Entry extends Address {
  id: string;
  prompt: string;
  schedule: string;
}

export interface Run extends Address {
  prompt: string;
  pid: number;
  /** What the chat is told. */
  response: string;
  status: 'ok' | 'error' | 'cancelled' | null;
  /** Its process has exited. Its chat stays busy a little longer. */
  hasEnded: boolean;
}

/** One bot in one chat. */
interface Chat {
  isBusy: boolean;
  messages: (() => Promise<unknown>)[];
  session?: string;
}

/**
 * Stands in for cokacdir's bot server, and puts its command line on the world's PATH. As in 0.4.92 and 0.8.13:
 * - a bot does one thing at a time in a chat, and a person's messages queue meanwhile;
 * - in a group, all bots share one lock. A schedule that waits for it is still listed, and runs even if it is removed;
 * - a schedule is deleted before its run starts, and is lost without trace if its announcement fails;
 * - a run inherits nothing from the caller, and a key that no bot has is accepted and never picked up;
 * - the history is written, and the chat freed, some time after the agent has exited. 0.4.92 has no history.
 */
export class CokacdirServer {
  readonly root: string;
  isUp = true;
  /** The announcement in the chat fails. */
  isOffline = false;
  /** A schedule continues its chat's conversation. */
  isInline = false;
  /** From an agent's exit to its history. The real server takes 2 to 5 s. */
  settleMs = 2_000;
  /** What it starts. */
  agent = CLAUDE;
  /** The directory of each key's chats. */
  dirs: Record<string, string> = {};
  readonly runs: Run[] = [];
  private readonly chats = new Map<string, Chat>();
  private readonly groupLocks = new Map<string, LimitFunction>();
  private readonly poll = setInterval(() => this.takeDue(), 100);
  private isClosed = false;

  constructor(
    private readonly w: World,
    private readonly version: string,
    private readonly keys: string[],
  ) {
    this.root = join(w.env.HOME, '.cokacdir');
    const cli = join(import.meta.dirname, 'cokacdir-cli.mjs');
    mkdirSync(join(this.root, 'schedule'), { recursive: true });
    w.write({ version, calls: '' }, this.root);
    w.write({ cokacdir: `#!/bin/sh\nexec node '${cli}' "$@"\n` }, join(w.root, 'bin'));
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.poll);
  }

  waiting(): Entry[] {
    const names = readdirSync(join(this.root, 'schedule')).filter((name) => name.endsWith('.json'));
    return names.flatMap((name) => {
      try {
        return readJson<Entry>(join(this.root, 'schedule', name)) ?? [];
      } catch {
        // It has just been removed.
        return [];
      }
    });
  }

  calls(): string[][] {
    return readJsonLines(join(this.root, 'calls'));
  }

  /** A person writes to a bot. Resolves once it has answered. */
  say(to: Address, prompt: string): Promise<Run> {
    return new Promise((resolve) => {
      const chat = this.chatOf(to);
      chat.messages.push(() => this.run(to, prompt, this.dirs[to.key] ?? this.w.repo, chat).then(resolve));
      this.takeMessage(to);
    });
  }

  /** A person types /stop. */
  stop(run: Run): void {
    run.status = 'cancelled';
    kill(-run.pid);
  }

  /** Runs a schedule, whether or not it is still listed. */
  async start(entry: Entry): Promise<void> {
    const isOld = this.version.startsWith('0.4.');
    const dir = isOld ? join(this.root, 'workspace', entry.id) : (this.dirs[entry.key] ?? this.w.repo);
    mkdirSync(dir, { recursive: true });
    const { status, response } = await this.run(entry, entry.prompt, dir, this.isInline ? this.chatOf(entry) : null);
    const record = JSON.stringify({ schedule_id: entry.id, status, response: response.slice(0, 4_096) });
    if (!this.isClosed && !isOld) this.w.write({ [`schedule_history/${entry.id}.log`]: record }, this.root);
  }

  private takeDue(): void {
    for (const entry of this.isUp ? this.waiting() : []) {
      const isDue = new Date(`${entry.schedule}Z`).getTime() <= Date.now();
      if (!isDue || !this.keys.includes(entry.key) || this.chatOf(entry).isBusy) continue;
      void this.occupy(entry, async () => {
        rmSync(join(this.root, 'schedule', `${entry.id}.json`), { force: true });
        if (!this.isOffline && entry.prompt.length <= LONGEST_CHAT_MESSAGE) await this.start(entry);
      });
    }
  }

  private takeMessage(to: Address): void {
    const chat = this.chatOf(to);
    const answer = !chat.isBusy && chat.messages.shift();
    if (answer) void this.occupy(to, answer);
  }

  private async occupy(to: Address, work: () => Promise<unknown>): Promise<void> {
    const isGroup = to.chat.startsWith('-');
    const lock = (isGroup && this.groupLocks.get(to.chat)) || pLimit(1);
    this.groupLocks.set(to.chat, lock);
    this.chatOf(to).isBusy = true;
    await lock(() => this.isClosed || work());
    this.chatOf(to).isBusy = false;
    this.takeMessage(to);
  }

  private chatOf({ key, chat }: Address): Chat {
    const known = this.chats.get(key + chat) ?? { isBusy: false, messages: [] };
    this.chats.set(key + chat, known);
    return known;
  }

  /** With a `conversation`, it resumes that chat's session. */
  private async run({ key, chat }: Address, prompt: string, cwd: string, conversation: Chat | null): Promise<Run> {
    const [program, ...args] = this.agent;
    if (program === 'claude') args.push(...this.claudeArguments(conversation?.session));
    const timeouts = { BASH_DEFAULT_TIMEOUT_MS: '86400000', BASH_MAX_TIMEOUT_MS: '86400000' };
    const child = spawn(program, args, { cwd, env: { ...this.w.env, ...timeouts }, detached: true });
    const run: Run = { key, chat, prompt, pid: child.pid as number, response: '', status: null, hasEnded: false };
    this.runs.push(run);
    child.stdin.on('error', () => {}).end(prompt);
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const)
      child[stream].setEncoding('utf8').on('data', (text) => {
        output[stream] += text;
      });
    const [exit] = await once(child, 'close');
    const line = output.stdout.split('\n').findLast((each) => each.includes('"type":"result"'));
    const result = parseJson<{ result: string; is_error: boolean; session_id: string }>(line ?? '');
    if (conversation && result) conversation.session = result.session_id;
    run.status ??= exit === 0 && !result?.is_error ? 'ok' : 'error';
    const failure = result?.is_error
      ? result.result
      : `Process exited with code ${exit === null ? 'None' : `Some(${exit})`}`;
    const streams = `[stdout]\n${result?.is_error ? line : '(empty)'}\n\n[stderr]\n${output.stderr || '(empty)'}`;
    run.response =
      run.status === 'error'
        ? `Error: ${failure}\n\`\`\`\nexit code: ${exit ?? '(unknown)'}\n\n${streams}\n\`\`\``
        : (result?.result ?? output.stdout);
    run.hasEnded = true;
    await sleep(this.settleMs);
    return run;
  }

  private claudeArguments(session: string | undefined): string[] {
    const file = `${this.version.startsWith('0.4.') ? '' : 'tmp/'}system_prompt_${randomUUID()}`;
    this.w.write({ [file]: 'You are chatting with a user through Telegram.' }, this.root);
    const output = ['--verbose', '--output-format', 'stream-json'];
    return [...output, '--append-system-prompt-file', join(this.root, file), ...(session ? ['--resume', session] : [])];
  }
}
