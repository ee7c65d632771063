import { expect, test } from 'vitest';
import { canInherit } from '../../src/core/hosts/lineage.ts';

const on = (home: string, remote?: string) => ({ home, remote, gitDir: '/home/me/app/.git' });

test.each([
  ['git@example.com:team/app.git', 'https://Example.com/team/app', true],
  ['ssh://git@example.com:2222/team/app.git', 'https://example.com/team/app.git/', true],
  ['/srv/app.git', 'file:///srv/app.git', true],
  ['git@example.com:team/app.git', 'git@example.com:fork/app.git', false],
  ['git@example.com:team/app.git', 'git@example.org:team/app.git', false],
  [undefined, undefined, false],
])('two hosts with one path, whose remotes are %s and %s, share commits: %s', (one, other, expected) => {
  expect(canInherit(on('a', one), on('b', other))).toBe(expected);
});
