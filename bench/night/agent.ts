import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { claude } from '../../src/execution/agents/claude/adapter.ts';
import type { World } from '../../test/support/world.ts';
import { allChecks, type Gate } from './project.ts';
import type { NightTask } from './tasks.ts';

/** Two tasks add a line to this file, so they conflict. */
export const SHARED_FILE = 'night/shared.txt';

/** Each task adds a file, which shows whether it has landed. */
export function markOf({ id }: Pick<NightTask, 'id'>): string {
  return `night/${id}.txt`;
}

export function promptOf({ id, subject }: NightTask): string {
  return `${subject} (apply-${id})`;
}

/**
 * Stands in for Claude Code under every tool. It applies its task's patch, commits with the project's hooks, and always
 * says that it is done. Under a tool that runs no set-up or check, it is told to run them itself, with $ALSO_RUN.
 */
const AGENT = `#!/bin/bash
[ "$1" = --version ] && { echo '${claude.leastVersion} (Claude Code)'; exit; }
began=$EPOCHREALTIME
spent() { echo "agent $began $EPOCHREALTIME" >>"$NIGHT/times"; }
prompt="$* $(cat)"
echo '{"type":"system","subtype":"init","session_id":"s"}'
finish() {
  echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$1"'"}]}}'
  echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$1"'","session_id":"s","total_cost_usd":0,"usage":{"input_tokens":1,"output_tokens":1}}'
  exit
}
sleep 1
# ralph-tui asks for the resolved text in place of an edit.
[[ $prompt == *'Output ONLY the resolved file'* ]] && { spent; grep '^change-' <<<"$prompt"; exit; }
resolve() {
  for file in $(git diff --name-only --diff-filter=U); do
    if [ "$file" = ${SHARED_FILE} ]; then sed -i '/^[<=>]\\{7\\}/d' "$file"; else git checkout -q --theirs -- "$file"; fi
  done
  git add --all
}
if [ -n "$(git ls-files --unmerged)" ]; then
  resolve; git commit -qm 'chore: merge the other work' >&2; spent; finish 'Resolved. <promise>COMPLETE</promise>'
fi
id=\${HEELER_TASK_ID:-$(grep -oE '\\(apply-[a-z0-9-]+' <<<"$prompt" | head -n 1 | cut -c 8-)}
read -r fault <"$NIGHT/$id/fault"
echo "$fault" >>"$NIGHT/starts"
if [ ! -e "night/$id.txt" ]; then
  git apply --3way --allow-empty "$NIGHT/$id/patch" >&2 || resolve
  mkdir -p night; echo "$id" >"night/$id.txt"
  [ "$fault" != conflict ] || echo "$id" >>${SHARED_FILE}
fi
[ "$fault" = killed ] && mkdir "$NIGHT/was-killed" 2>/dev/null && { spent; kill -9 $$; }
[ -z "$ALSO_RUN" ] || { spent; sh -c "$SETUP" >&2; began=$EPOCHREALTIME; }
git add --all; git commit -qF "$NIGHT/$id/subject" >&2
spent
[ -z "$ALSO_RUN" ] || sh -c "$ALSO_RUN" >&2
finish 'Done. <promise>COMPLETE</promise>'
`;

/** Is read by the shell of a set-up or a check, and notes how long that runs. */
function stopwatch(kind: string, atExit = ''): string {
  return `began=$(date +%s.%N)
trap 'status=$?; echo "${kind} $began $(date +%s.%N)" >>"$NIGHT/times"; ${atExit} exit $status' EXIT
`;
}

/** Installs the stand-in. Returns the gate with a stopwatch on each command, and with one failure for the flake. */
export function installAgent(w: World, tasks: NightTask[], gate: Gate): Gate {
  // Confined runs can write the temporary folder.
  w.env.NIGHT = join(w.env.TMPDIR, 'night');
  const flaky = tasks.filter(({ fault }) => fault === 'flake').map(markOf);
  const flake = `[ -e ${flaky} ] && mkdir "$NIGHT/has-flaked" 2>/dev/null && echo "Error: read ECONNRESET" && exit 1;`;
  w.write({ times: '', starts: '', setup: stopwatch('setup'), check: stopwatch('check', flake) }, w.env.NIGHT);
  for (const { id, patch, subject, fault = '' } of tasks) w.write({ patch, subject, fault }, join(w.env.NIGHT, id));
  // It is a link to the real program, which must not be written through.
  rmSync(join(w.root, 'bin/claude'));
  w.write({ claude: AGENT }, join(w.root, 'bin'));
  return {
    setup: gate.setup && `. "$NIGHT/setup" && ${gate.setup}`,
    checks: gate.checks.map((check) => ({ ...check, run: `. "$NIGHT/check" && ${check.run}` })),
  };
}

/** For a tool that leaves the set-up and the checks to its agent. */
export function leaveGateToAgent(w: World, { setup, checks }: Gate): void {
  const apart = checks.map((check) => ({ ...check, run: `(${check.run})` }));
  Object.assign(w.env, { SETUP: setup, ALSO_RUN: `export CI=true; ${allChecks({ setup, checks: apart })}` });
}
