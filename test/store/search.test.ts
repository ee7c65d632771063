import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../src/integrations/cluster/postgres.ts';
import { reposWithTasks, searchTasks } from '../../src/platform/store/browse.ts';
import { migrate } from '../../src/platform/store/migrations.ts';
import { rebuildSearchIndex } from '../../src/platform/store/search-index.ts';
import { openLocalStore } from '../../src/platform/store/sqlite.ts';
import { idsStartingWith } from '../../src/platform/store/tasks.ts';
import { Home } from '../../src/platform/system/home.ts';
import { freePort } from '../../src/platform/system/port.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';

const PROMPTS = [
  'Überarbeite die alte Anmeldung',
  '로그인오류를 고쳐 주세요 🐕',
  'API오류 처리'.normalize('NFD'),
  `Start ${Array.from({ length: 5_000 }, (_, n) => `w${n}`).join(' ')} finish`,
  'Fix parseHeader in pkg/__init__.py, NOT "this"',
];
const QUERIES = {
  überarbeite: [0],
  'ANMELD überarb': [0],
  오류: [2, 1],
  ['로그인'.normalize('NFD')]: [1],
  를: [1],
  'api 오류': [2],
  '🐕': [1],
  'finish start': [3],
  'header __init__.py': [4],
  'NOT "this\' *': [4],
  'job-3': [3],
  'anmeldung 오류': [],
  '%': [],
};

const DATABASES = {
  async SQLite() {
    const dir = mkdtempSync(join(tmpdir(), 'heeler-search-'));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    for (const folder of new Home(dir).directories) mkdirSync(folder, { recursive: true });
    return (await openLocalStore(Home.of({ HEELER_HOME: dir }))).database;
  },
  async PostgreSQL() {
    const server = new Postgres(await freePort());
    onTestFinished(() => server.destroy());
    return openPostgres(server.createDatabase());
  },
};

for (const [name, open] of Object.entries(DATABASES)) {
  test.runIf(name === 'SQLite' || hasPostgres)(`a search finds any words of the whole prompt: ${name}`, async () => {
    const database = await open();
    onTestFinished(() => database.destroy());
    await database.transaction().execute(migrate);
    for (const [seq, text] of PROMPTS.entries()) {
      const [id, state, repo] = [`job-${seq}`, seq % 2 ? 'cancelled' : 'done', `/repo${seq % 3}`];
      await database
        .insertInto('tasks')
        .values({ id, seq, state, live: 0, repo, body: JSON.stringify({ seq }) })
        .execute();
      await database.insertInto('prompts').values({ task_id: id, text }).execute();
    }
    await database.transaction().execute(rebuildSearchIndex);
    const found = async (search: object, limit = 50) =>
      (await searchTasks(database, search, limit)).map(({ seq }) => seq);

    for (const [text, expected] of Object.entries(QUERIES)) expect(await found({ text }), text).toEqual(expected);
    expect(await found({ text: 'job', beforeSeq: 4 }, 2)).toEqual([3, 2]);
    expect(await found({ text: 'job', states: ['done'], repo: '/repo1' })).toEqual([4]);
    expect(await reposWithTasks(database)).toEqual(['/repo0', '/repo1', '/repo2']);
    expect(await idsStartingWith(database, 'JOB-', 9)).toHaveLength(PROMPTS.length);

    await database.deleteFrom('tasks').where('id', '=', 'job-4').execute();
    expect(await found({ text: 'job' }, 1)).toEqual([3]);
  });
}
