import { expect, test } from 'vitest';
import type { Fleet } from '../../src/core/fleet.ts';
import { mayTake } from '../../src/core/hosts/placement.ts';
import type { Context } from '../../src/core/rules.ts';
import type { Task } from '../../src/core/task/task.ts';

function takers({ now = 0, runningAtHome = 0, home = {} }) {
  const host = (name: string) => ({ name, offer: { concurrency: 1, accounts: {}, declines: {} } });
  const fleet = {
    hosts: new Map([
      ['a', { ...host('a'), ...home }],
      ['b', host('b')],
    ]),
    busy: new Map(Array.from({ length: runningAtHome }, (_, index) => [index, { host: 'a' }])),
  } as unknown as Fleet;
  const task = { spec: { home: 'a' }, gate: {}, createdAt: 0, worktree: null, attempts: [] } as unknown as Task;
  const context = { now, canRun: () => true, accountOf: (agent: string) => agent };
  return ['a', 'b'].filter((name) => mayTake(fleet, task, 'agent', { ...context, host: name } as unknown as Context));
}

test('a new task is left to the host that it was added on for a second, unless that is full or draining', () => {
  expect(takers({})).toEqual(['a']);
  expect(takers({ now: 1_000 })).toContain('b');
  expect(takers({ runningAtHome: 1 })).toContain('b');
  expect(takers({ home: { isDraining: true } })).toEqual(['b']);
});
