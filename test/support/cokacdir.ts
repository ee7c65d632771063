import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { World } from './world.ts';

export const KEYS = { COKACDIR_KEY_DEV1: '1111aaaa1111aaaa', COKACDIR_KEY_ANU: '9999ffff9999ffff' };
const LONGEST_CHAT_MESSAGE = 4_096;

/**
 * Stands in for cokacdir in the world: its command line on PATH, and its bot server, which starts the real Claude Code.
 * As in cokacdir, a schedule is deleted before its run starts, a chat takes one run at a time, the run inherits nothing
 * from the caller, and a key that no bot has is accepted and never picked up.
 */
export function cokacdir(w: World, { version = '0.8.9', keys = Object.values(KEYS) } = {}) {
  const root = join(w.env.HOME, '.cokacdir');
  const cli = join(import.meta.dirname, 'cokacdir-cli.mjs');
  mkdirSync(join(root, 'schedule'), { recursive: true });
  w.write({ version, calls: '' }, root);
  w.write({ cokacdir: `#!/bin/sh\nexec node '${cli}' "$@"\n` }, join(w.root, 'bin'));
  const busy = new Set<string>();
  const server = {
    root,
    isUp: true,
    /** The announcement in the chat fails, so each run is dropped with no trace. */
    isOffline: false,
    /** What it starts in place of Claude Code. */
    agent: ['claude', '-p', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash,Read'],
    runs: [] as { prompt: string; key: string; pid: number; output: string; hasEnded: boolean }[],
    waiting: () =>
      readdirSync(join(root, 'schedule'))
        .filter((name) => name.endsWith('.json'))
        .map((name) => JSON.parse(readFileSync(join(root, 'schedule', name), 'utf8'))),
    calls: (): string[][] =>
      readFileSync(join(root, 'calls'), 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    start({ id, prompt, key, chat }) {
      const [program, ...args] = server.agent;
      const child = spawn(program, args, { cwd: w.repo, env: w.env });
      const run = { prompt, key, pid: child.pid as number, output: '', hasEnded: false };
      server.runs.push(run);
      busy.add(key + chat);
      child.stdin.on('error', () => {}).end(prompt);
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (text) => {
          run.output += text;
        });
      child.on('exit', (exit) => {
        const record = { schedule_id: id, status: exit === 0 ? 'ok' : 'error', response: run.output.slice(0, 4_096) };
        if (server.isUp) w.write({ [`schedule_history/${id}.log`]: JSON.stringify(record) }, root);
        busy.delete(key + chat);
        run.hasEnded = true;
      });
    },
  };
  const poll = setInterval(() => {
    for (const entry of server.isUp ? server.waiting() : []) {
      const isDue = new Date(`${entry.schedule}Z`).getTime() <= Date.now();
      if (!isDue || !keys.includes(entry.key) || busy.has(entry.key + entry.chat)) continue;
      rmSync(join(root, 'schedule', `${entry.id}.json`), { force: true });
      if (!server.isOffline && entry.prompt.length <= LONGEST_CHAT_MESSAGE) server.start(entry);
    }
  }, 100);
  onTestFinished(() => {
    server.isUp = false;
    clearInterval(poll);
  });
  return server;
}
