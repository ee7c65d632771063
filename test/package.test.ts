import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (file: string) => readFileSync(file, 'utf8');

test('the build ships the licence of each package that is inlined, and of no tool', () => {
  const notices = read('dist/THIRD-PARTY-LICENCES.txt');
  const names = [...notices.matchAll(/^={80}\n(\S+) /gm)].map(([, name]) => name);
  expect(names).toEqual(expect.arrayContaining(JSON.parse(read('package.json')).inlinedDependencies));
  expect(names).not.toContain('vitest');
  // A direct dependency, one that another brings, and the font.
  for (const file of ['commander/LICENSE', 'pg-protocol/LICENSE', '@fontsource-variable/inter/LICENSE']) {
    expect(notices).toContain(read(`node_modules/${file}`).trim());
  }
});
