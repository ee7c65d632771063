import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workerTurn } from '../support/cokacdir.ts';
import { withModel, world } from '../support/fixtures.ts';
import { bash, type Step, write } from '../support/mock-model.ts';
import { causes } from '../support/world.ts';
import { blocksOf, KEYS, KEYS_FILE, SETTINGS, usersMachine } from './guide.ts';

const GROUP = '-1001234567890';
const ORCHESTRATOR = { key: KEYS[8], chat: GROUP };

test('users follow the guide, and work a whole day in a group chat', { timeout: 180_000 }, async () => {
  const w = world();
  const { workspace, server, memory, follow } = usersMachine(w);
  server.settleMs = 500;
  const script = join(workspace, 'scripts/backup.sh');
  const waitForAnswer = 'while [ ! -e "$OUT/answered" ]; do sleep 0.1; done';
  w.write(
    { 'dev2/check.sh': `#!/bin/sh\n${waitForAnswer}; false\n`, 'dev3/check.sh': `#!/bin/sh\ngrep fixed ${script}\n` },
    workspace,
  );
  w.write(
    { 'anu/prompt.md': '로그인 폼을 고치세요', 'anu/.task_id': 'task-600.1', 'dev1/.task_id': 'task-601.1' },
    workspace,
  );

  const reportOf = (id: string) => join(memory.dir, `reports/${id}.md`);
  const finish = (id: string) => [
    write(reportOf(id), `## 답\n${id} 완료\n`),
    bash(`touch ${memory.dir}/events/${id}.done`),
  ];
  const work: Record<string, (id: string) => Step[]> = {
    'task-613': (id) => (id.endsWith('.1') ? [bash('kill -9 $CLAUDE_PID')] : [bash('touch work.txt'), ...finish(id)]),
    'task-614': (id) => [bash(`echo ${id} >try.txt`), ...finish(id)],
    'task-615': (id) => [write(script, 'fixed'), ...finish(id)],
  };
  const [dispatch] = blocksOf(6);
  const dispatchAll = [1, 2, 3].map((n) => dispatch.replace('dev1', `dev${n}`).replace('613', `61${n + 2}`)).join('');
  const wakes: { tasks: string[]; request: string }[] = [];
  await withModel(w, (request) => {
    const turn = workerTurn(request);
    if (turn)
      return [turn.readBrief, ...work[turn.task](`${turn.task}.${turn.attempt}`)][turn.replies] ?? { text: '끝' };
    const hasActed = request.includes('"tool_result"');
    const tasks = /(task-[\w., -]+) 종료\./.exec(request)?.[1].split(', ');
    if (tasks && !hasActed) {
      wakes.push({ tasks, request });
      return bash(tasks.map((id) => `touch ${memory.dir}/events/${id}.done.clear`).join('\n'));
    }
    if (request.includes('진행 상황')) return { text: '진행 중입니다' };
    return request.includes('나눠 주세요') && !hasActed ? bash(dispatchAll) : { text: '알겠습니다' };
  });

  w.write({ 'keys.env': KEYS_FILE, 'config.toml': SETTINGS.replaceAll('123456789', GROUP) }, w.home);
  chmodSync(join(w.home, 'keys.env'), 0o600);
  expect(await follow(3)).toMatch(/heeler install claude.*task-601\.1: delete it/s);
  expect(await follow(4)).not.toContain('.task_id');
  await follow(5);
  await expect.poll(() => server.runs.map(({ response }) => response)).toEqual(['알겠습니다']);

  expect((await server.say(ORCHESTRATOR, '작업 ID: task-613.1 부터 나눠 주세요')).response).toBe('알겠습니다');
  expect((await server.say(ORCHESTRATOR, '진행 상황은요?')).response).toBe('진행 중입니다');
  expect((await w.show('task-614')).ended_at).toBeNull();
  w.open('answered');
  await expect.poll(() => server.runs.some(({ prompt }) => prompt.includes('ID: task-614.2'))).toBe(true);
  await w.killDaemon();

  const tasks = await w.json('wait', 'task-613', 'task-614', 'task-615');
  expect(tasks.map((task) => [task.reason ?? task.overall, ...causes(task)])).toEqual([
    ['PASS', 'process_gone', null],
    ['max_failures', null, null, null],
    ['PASS', null],
  ]);
  await expect.poll(() => w.json('inbox'), { interval: 500 }).toEqual([]);
  await expect.poll(() => [server.waiting(), server.runs.every(({ hasEnded }) => hasEnded)]).toEqual([[], true]);
  expect(wakes.flatMap((wake) => wake.tasks).sort()).toEqual(['task-613.2', 'task-614.3', 'task-615.1']);
  for (const wake of wakes) for (const id of wake.tasks) expect(wake.request).toContain(`Report: ${reportOf(id)}`);
  expect(Math.max(...server.runs.map(({ prompt }) => prompt.length))).toBeLessThan(500);
  expect(await w.json('ls')).toHaveLength(3);
  expect(memory.records('logs/watchdog-deaths.jsonl')).toMatchObject([{ task_id: 'task-613.1', team: 'dev1-team' }]);
  expect([1, 3].map((n) => memory.read(`retry-counters/task-614.${n}.check.sh.qc_count`))).toEqual(['1\n', '3\n']);
  expect(memory.read('reports/task-615.1.md')).toMatch(/완료\n\n## 세션 통계.*backup\.sh: 1회 \(Write\)/s);
});
