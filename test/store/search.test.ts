import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../src/integrations/cluster/postgres.ts';
import { searchTasks } from '../../src/platform/store/browse.ts';
import { migrate } from '../../src/platform/store/migrations.ts';
import { openLocalStore } from '../../src/platform/store/sqlite.ts';
import { Home } from '../../src/platform/system/home.ts';
import { freePort } from '../../src/platform/system/port.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';

const DATABASES = {
  async SQLite() {
    const dir = mkdtempSync(join(tmpdir(), 'heeler-search-'));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    return (await openLocalStore(Home.of({ HEELER_HOME: dir }))).database;
  },
  async PostgreSQL() {
    const server = new Postgres(await freePort());
    onTestFinished(() => server.destroy());
    return openPostgres(server.createDatabase());
  },
};

for (const [name, open] of Object.entries(DATABASES)) {
  test.runIf(name === 'SQLite' || hasPostgres)(
    `a search misses nothing, and lets other work go on: ${name}`,
    async () => {
      const database = await open();
      onTestFinished(() => database.destroy());
      await database.transaction().execute(migrate);
      await sql`with recursive n(i) as (select 1 union all select i + 1 from n where i < 4000)
      insert into tasks (id, seq, state, live, body)
      select 't' || i, i, case when i % 2 = 0 then 'done' else 'cancelled' end, 0, '{"seq":' || i || '}' from n`.execute(
        database,
      );
      await sql`insert into prompts (task_id, text)
      select id, case when seq % 1000 < 2 then 'Rare work' else 'work' end from tasks`.execute(database);
      const found = async (search: object, limit = 50) =>
        (await searchTasks(database, { beforeSeq: 9_999, ...search }, limit)).map(({ seq }) => seq);

      let hasOtherRun = false;
      setImmediate(() => {
        hasOtherRun = true;
      });
      expect(await found({ text: 'rare' })).toEqual([4000, 3001, 3000, 2001, 2000, 1001, 1000, 1]);
      expect(hasOtherRun).toBe(true);
      expect(await found({ text: 'rare', beforeSeq: 3001 }, 3)).toEqual([3000, 2001, 2000]);
      expect(await found({ text: 'rare', states: ['done'] })).toEqual([4000, 3000, 2000, 1000]);
      expect([await found({ text: 'work' }, 2), await found({ text: 'absent' })]).toEqual([[4000, 3999], []]);
    },
  );
}
