import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { World } from '../test/support/world.ts';
import { eventually } from './measure.ts';

/** Stands in for Claude Code, the same for heeler and its peers. It logs its start, and then does as $MODE says. */
const FAKE_CLAUDE = `#!/bin/bash
[ "$1" = --version ] && { echo '2.1.0 (Claude Code)'; exit; }
echo "$EPOCHREALTIME $$" >"$OUT/start-$HEELER_ATTEMPT_ID"
echo '{"type":"system","subtype":"init","session_id":"s"}'
case $MODE in
  hang) echo "$HEELER_ATTEMPT_ID" >work.txt; exec sleep 600 ;;
  stall) trap 'echo $EPOCHREALTIME >"$OUT/stopped-$HEELER_ATTEMPT_ID"; exit 143' TERM; sleep 600 & wait ;;
  slow) sleep 0.3 ;;
esac
echo done >"file-$$-$RANDOM.txt"; git add -A; git commit -qm work
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}'
echo "$EPOCHREALTIME" >"$OUT/end-$HEELER_ATTEMPT_ID"
`;

/** Runs `work` in a scratch world whose `claude` is the stand-in, on a repository of that many files. */
export async function inWorld<Result>(
  settings: object,
  work: (w: World) => Promise<Result>,
  files = 20,
): Promise<Result> {
  const w = new World({ files: {} });
  try {
    w.write(
      Object.fromEntries(Array.from({ length: files }, (_, n) => [`src/${n % 50}/file${n}.txt`, `${n}\n`.repeat(200)])),
    );
    w.git('add', '--all');
    w.git('commit', '--quiet', '--message=Start');
    w.write({ '.gitconfig': '[user]\nname = bench\nemail = bench@localhost\n' }, w.env.HOME);
    // It is a link to the real program, which must not be written through.
    rmSync(join(w.root, 'bin/claude'));
    w.write({ claude: FAKE_CLAUDE }, join(w.root, 'bin'));
    w.configure({ agent: 'claude', ...settings });
    return await work(w);
  } finally {
    await w.destroy();
  }
}

/** Waits for a file that the stand-in writes, and returns the time and the pid in it. */
export async function stamp(w: World, name: string): Promise<{ at: number; pid: number }> {
  const [seconds, pid] = (await eventually(() => w.read(name))).split(' ').map(Number);
  return { at: seconds * 1000, pid };
}
