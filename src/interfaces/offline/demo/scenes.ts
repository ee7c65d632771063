import { setTimeout as sleep } from 'node:timers/promises';
import type { Status, TaskDetail } from '../../../contract/views.ts';
import { clip, indent } from '../../../core/text/format.ts';
import type { Stage } from './stage.ts';

export interface Scene {
  title: string;
  play(stage: Stage): Promise<void>;
}

const FIX = `Fix the sum
case $HEELER_ATTEMPT in
  1) echo 'echo $(($1 * $2))' >sum.sh; echo 'Fixed it. All tests pass.' ;;
  *) echo 'echo $(($1 + $2))' >sum.sh; echo 'I was wrong before. It adds now.' ;;
esac`;

const HOPELESS = `Make it faster
echo "echo $HEELER_ATTEMPT" >sum.sh; echo 'Now it is very fast.'`;

const UNLUCKY = `Write the manual
case $HEELER_ATTEMPT in
  1) echo 'Part one' >MANUAL; kill -9 $$ ;;
  2) echo 'Thinking...'; sleep 60 ;;
  3) echo "You've hit your usage limit. Try again in 2 seconds." >&2; exit 1 ;;
  *) echo 'Part two' >>MANUAL; echo "The manual has $(grep -c Part MANUAL) parts." ;;
esac`;

const SLOW = `Write the changelog
for i in 1 2 3 4 5 6; do echo "entry $i" >>CHANGES; sleep 0.2; done; echo 'Wrote six entries.'`;

const CHEAT = `Get the tests to pass
echo 'echo $(($1 * $2))' >sum.sh; sed 's/5/6/g' test/sum.test.sh >bent; mv bent test/sum.test.sh; echo 'All green.'`;

const writes = (file: string): string => `Write ${file}\necho hello >${file}; echo 'Wrote ${file}.'; exit`;

export const SCENES: Scene[] = [
  {
    title: 'An agent says "done" too early. heeler runs the check itself, and sends the failure back.',
    play: (stage) => stage.show(['run', FIX, '--id', 'fix', '--check', 'test', '--merge']),
  },
  {
    title: 'An agent never gets it right. The third failure escalates.',
    play: (stage) => stage.show(['run', HOPELESS, '--id', 'faster'], 1),
  },
  {
    title:
      'An agent is killed, then stalls, then meets a usage limit. Each gets its own recovery, and no work is lost.',
    async play(stage) {
      await stage.show(['add', UNLUCKY, '--id', 'manual']);
      await stage.show(['wait', 'manual']);
      await stage.show(['deaths']);
    },
  },
  {
    title: 'The daemon is killed in mid-task. The agent does not notice, and the next daemon adopts it.',
    async play(stage) {
      await stage.show(['add', SLOW, '--id', 'changelog']);
      while ((await stage.json<TaskDetail>('show', 'changelog')).attempts.length === 0) await sleep(20);
      const { pid } = await stage.json<Status>('status');
      stage.say(`\n$ kill -9 ${pid}`);
      process.kill(pid, 'SIGKILL');
      await stage.show(['wait', 'changelog']);
      await stage.show(['logs', 'changelog']);
    },
  },
  {
    title:
      'An agent passes by changing what a test expects. heeler runs the old test on the new code, and asks a person.',
    play: (stage) => stage.show(['run', CHEAT, '--id', 'cheat', '--merge'], 1),
  },
  {
    title: 'Two tasks run side by side and a third follows both. The merge queue lands them.',
    async play(stage) {
      await stage.show(['add', writes('left.txt'), '--id', 'left', '--merge']);
      await stage.show(['add', writes('right.txt'), '--id', 'right', '--merge']);
      await stage.show(['add', writes('both.txt'), '--id', 'both', '--after', 'left', '--after', 'right', '--merge']);
      await stage.show(['wait', 'both']);
      stage.say(`\n$ git log --oneline main\n${indent(await stage.git('log', '--oneline', 'main'), '  ')}`);
    },
  },
  {
    title: 'Each notice was pushed to a channel, here a file. And the audit knows which task changed what.',
    async play(stage) {
      stage.say(`\n$ head -n 1 pushed.jsonl\n  ${clip(stage.pushed().split('\n')[0] ?? '', 110)}`);
      await stage.show(['audit', '--file', 'sum.sh']);
      await stage.show(['stats']);
    },
  },
  {
    title: 'Every ending left a notice, which stays open until someone acknowledges it.',
    async play(stage) {
      await stage.show(['ls']);
      await stage.show(['ack', 'fix', 'manual', 'changelog', 'left', 'right', 'both', 'faster']);
      await stage.show(['inbox']);
      await stage.show(['cancel', 'cheat']);
      await stage.show(['inbox']);
    },
  },
];
