import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { world } from '../support/fixtures.ts';

test('a database of format 1 opens whole, and its tasks go on', async () => {
  const w = world();
  const old = new DatabaseSync(join(w.home, 'heeler.db'));
  old.exec(readFileSync(join(import.meta.dirname, 'format-1.sql'), 'utf8').replaceAll('ROOT', w.root));
  old.close();

  expect(await w.show('merged')).toMatchObject({
    overall: 'PASS',
    summary: 'Wrote x.',
    host: null,
    prompt: 'do merged',
  });
  expect((await w.json('inbox')).map(({ id, kind }) => [id, kind])).toEqual([
    ['n-1', 'done'],
    ['n-2', 'escalated'],
  ]);
  expect((await w.json('stats', '--since', '36500d')).total).toMatchObject({
    attempts: 2,
    outcomes: { PASS: 1, escalated: 1 },
  });
  expect(await w.json('audit', 'merged')).toMatchObject([{ file: 'x.txt' }]);
  await w.json('resume');
  expect(await w.ended('queued')).toMatchObject({ overall: 'PASS', merged_commit: w.git('rev-parse', 'main') });
  expect((await w.show('queued')).notices).toMatchObject([{ id: 'n-3' }]);
});
