import { describe, expect } from 'vitest';
import { inReview, PATIENCE, pushAsOther, withHub } from '../forge/hub.ts';
import { byAttempt, checks, WORK } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { hasPostgres } from '../support/postgres.ts';
import { HOLD, held } from '../support/shell.ts';
import { withMachines } from './with-machines.ts';

describe.skipIf(!hasPostgres)('several machines', () => {
  const { machines } = withMachines();

  longTest(
    'another host sees a pull request through, and only checked work reaches it',
    { timeout: 240_000 },
    async () => {
      const fleet = machines({ host_timeout: '5s', push_every: '200ms' });
      const [a, b] = fleet.all;
      const { hub, forge } = await withHub(a);
      b.env.FORGE_TOKEN = hub.token;
      fleet.configure(a, { gate: { checks: checks('true') }, forge: { ...forge, merge: true } });
      await fleet.up();
      hub.open('writer', { title: 'A fault', body: 'It fails.' });
      a.script('issue-1', byAttempt(WORK, `echo "$WHERE" >fix.txt; ${HOLD}`));
      await a.heeler('add', '--issue', '1');
      await inReview(a, 'issue-1');
      await fleet.powerOff(a);

      const theirs = pushAsOther(a, 'heeler/issue-1', 'echo theirs >theirs.txt');
      hub.say('writer', 2, 'Fix it.');
      await held(a);
      await expect.poll(() => hub.git('branch', '--list', '*+work'), PATIENCE).not.toBe('');
      await expect.poll(() => hub.git('ls-tree', '--name-only', 'heeler/issue-1+work'), PATIENCE).toContain('fix.txt');
      expect(hub.git('rev-parse', 'heeler/issue-1')).toBe(theirs);
      a.open('go');
      const { commit } = await inReview(b, 'issue-1', { host: 'b', pull: { rounds: 1 } });
      hub.setStatus(commit, 'ci', 'success');
      expect(await b.ended('issue-1')).toMatchObject({ state: 'done', landing: 'merged' });
      expect([hub.git('merge-base', theirs, commit), hub.git('show', 'main:fix.txt')]).toEqual([theirs, 'b']);
      const own = () => hub.comments.filter(({ author }) => author === 'bot').map(({ body }) => body);
      await expect
        .poll(own, PATIENCE)
        .toEqual(['is done', 'answers writer'].map((text) => expect.stringContaining(text)));
      expect([hub.pulls.length, hub.git('branch', '--list', '*+work')]).toEqual([1, '']);
    },
  );
});
