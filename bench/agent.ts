import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from '../src/execution/agents/claude/adapter.ts';
import { World } from '../test/support/world.ts';
import { eventually, now } from './measure.ts';

/**
 * Stands in for Claude Code, the same for heeler and its peers. It logs its start, and then does as the file $OUT/mode
 * or $MODE says. A peer that wants more of an agent sets $BEFORE_WORK and $AFTER_WORK.
 */
const FAKE_CLAUDE = `#!/bin/bash
[ "$1" = --version ] && { echo '${claude.leastVersion} (Claude Code)'; exit; }
[ -e "$OUT/mode" ] && read -r MODE <"$OUT/mode"
echo "$EPOCHREALTIME $$ $HEELER_ATTEMPT_ID" >>"$OUT/starts"
eval "$BEFORE_WORK"
echo '{"type":"system","subtype":"init","session_id":"s"}'
result() { echo '{"type":"result","subtype":"success","session_id":"s","total_cost_usd":0,"usage":{"input_tokens":1,"output_tokens":1},'"$1}"; }
case $MODE in
  hang) echo $$ >work.txt; exec sleep 600 ;;
  stall) trap 'echo $EPOCHREALTIME >"$OUT/stopped-$HEELER_ATTEMPT_ID"; exit 143' TERM; sleep 600 & wait ;;
  slow) sleep 0.3 ;;
  held) until [ -e "$OUT/go" ]; do read -rt 0.1 <>"$OUT/silence"; done ;;
  chatty) until [ -e "$OUT/go" ]; do
    echo '{"type":"assistant","message":{"content":[{"type":"text","text":"Still at it."}]}}'; read -rt 5 <>"$OUT/silence"
  done ;;
  limit) result '"is_error":true,"result":"You\\u0027ve hit your limit · resets 3pm (UTC)"'; exit ;;
  break) echo $$ >broken.txt ;;
esac
echo done >"file-$EPOCHREALTIME-$RANDOM.txt"; git add -A; git commit -qm work
eval "$AFTER_WORK"
result '"is_error":false,"result":"Done."'
echo "$EPOCHREALTIME" >"$OUT/end-$HEELER_ATTEMPT_ID"
`;

/** A world whose `claude` is the stand-in, with a repository of that many files. */
export function benchWorld(settings: object, files = 20): World {
  const w = new World({ files: {} });
  const folders = Math.max(50, files / 50);
  w.write(
    Object.fromEntries(
      Array.from({ length: files }, (_, n) => [`src/${n % folders}/file${n}.txt`, `${n}\n`.repeat(200)]),
    ),
  );
  w.git('add', '--all');
  w.git('-c', 'gc.auto=0', 'commit', '--quiet', '--message=Start');
  w.write({ '.gitconfig': '[user]\nname = bench\nemail = bench@localhost\n' }, w.env.HOME);
  // It is a link to the real program, which must not be written through.
  rmSync(join(w.root, 'bin/claude'));
  w.write({ claude: FAKE_CLAUDE }, join(w.root, 'bin'));
  // Reading it with a timeout is a sleep that starts no process.
  execFileSync('mkfifo', [join(w.out, 'silence')]);
  w.configure({ agent: 'claude', ...settings });
  return w;
}

export async function inWorld<Result>(
  settings: object,
  work: (w: World) => Promise<Result>,
  files?: number,
): Promise<Result> {
  const w = benchWorld(settings, files);
  try {
    return await work(w);
  } finally {
    await w.destroy();
  }
}

export interface Start {
  at: number;
  pid: number;
  attempt: string;
}

/** Every start of the stand-in so far. */
export function starts(w: World): Start[] {
  return w.lines('starts').map((line) => {
    const [seconds, pid, attempt] = line.split(' ');
    return { at: Number(seconds) * 1000, pid: Number(pid), attempt };
  });
}

export function startOf(w: World, attempt: string): Promise<Start> {
  return eventually(() => starts(w).find((start) => start.attempt === attempt));
}

/** Waits for a file in which the stand-in writes a time. */
export async function stamp(w: World, name: string): Promise<{ at: number }> {
  return { at: Number(await eventually(() => w.read(name))) * 1000 };
}

export function setMode(w: World, mode: string): void {
  w.write({ mode: `${mode}\n` }, w.out);
}

/** Lets the agents in mode `held` go on. */
export function release(w: World): void {
  w.open('go');
}

/** How many of the stand-in's files have reached the main branch. */
export function landed(w: World): number {
  return w
    .git('ls-tree', '--name-only', 'main')
    .split('\n')
    .filter((name) => name.startsWith('file-')).length;
}

export function prompts(count: number): { prompt: string }[] {
  return Array.from({ length: count }, (_, n) => ({ prompt: `task ${n}` }));
}

/** From `add` to the start of its agent. It waits for the task to end. */
export async function timeStart(w: World, id: string): Promise<number> {
  const before = now();
  await w.heeler('add', 'work', '--id', id);
  const { state, reason } = await w.ended(id);
  assert.equal(state, 'done', reason);
  return (await startOf(w, `${id}.1`)).at - before;
}
