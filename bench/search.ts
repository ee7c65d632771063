import assert from 'node:assert/strict';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { rebuildSearchIndex } from '../src/platform/store/search-index.ts';
import { openLocalStore } from '../src/platform/store/sqlite.ts';
import { systemClock } from '../src/platform/system/clock.ts';
import { Home } from '../src/platform/system/home.ts';
import { openApi } from '../test/support/http.ts';
import type { World } from '../test/support/world.ts';
import { inWorld } from './agent.ts';
import { type Figure, repeated, timed, under } from './measure.ts';

const FILLER =
  'Keep the public interface as it is, describe the change in the manual, and add a test that fails without it. ';

/** Adds copies of the task `seed`, ended a minute apart, each with a prompt of its own. The daemon must be down. */
export async function storeCopies(w: World, count: number): Promise<void> {
  const file = new DatabaseSync(join(w.home, 'heeler.db'));
  file.exec(`
    create temp table n as with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count}) select i from n;
    insert into tasks (id, seq, state, live, repo, agent, ended_at, body)
      select 'old' || i, -i, state, 0, repo, agent, ended_at - i * 60000, json_set(body, '$.id', 'old' || i, '$.seq', -i)
      from n, tasks where id = 'seed';
    insert into prompts (task_id, text)
      select 'old' || i, 'Do piece ' || i || '. ${FILLER.repeat(6)}' || iif(i % 1000, 'Thanks.', '로그인오류를 고쳐 주세요.') from n`);
  file.close();
  const { database } = await openLocalStore(Home.of(w.env), systemClock);
  await database.transaction().execute(rebuildSearchIndex);
  await database.destroy();
}

export function search({ size = 100_000 }): Promise<Figure[]> {
  return inWorld({ agent: 'scripted', retention: '365d' }, async (w) => {
    await w.run('seed');
    await w.heeler('down');
    await storeCopies(w, size);
    const { ask } = await openApi(w);
    const queries: [string, Record<string, string>, number][] = [
      ['words that all have', { q: 'manual interface test' }, 50],
      ['a rare word among common ones', { q: `piece ${size - 1} without` }, 1],
      ['`오류` inside `로그인오류를`', { q: '오류' }, Math.min(50, Math.floor(size / 1_000))],
      ['common words, in one state and repository', { q: 'the change', state: 'done', repo: w.repo }, 50],
    ];
    const figures: Figure[] = [];
    for (const [name, query, count] of queries) {
      const find = async () => assert.equal((await ask(`/api/tasks?${new URLSearchParams(query)}`)).json.length, count);
      const samples = await repeated(15, () => timed(find));
      figures.push(under(50, 'ms', `Searching ${size.toLocaleString('en')} tasks for ${name}`, samples));
    }
    return figures;
  });
}
