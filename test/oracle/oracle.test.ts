import { expect, test } from 'vitest';
import { compare, isInstalled, PROJECTS } from './compare.ts';

// `npm run oracle` has the slower toolchains too.
for (const [seed, name] of ['uv', 'cargo'].entries())
  test.runIf(isInstalled(PROJECTS[name]))(
    `${name}: each verdict is that of a fresh clone`,
    { timeout: 180_000 },
    async () => {
      const { endings, differences } = await compare(PROJECTS[name], seed + 1, 4);
      expect(differences).toEqual([]);
      expect(endings).toEqual(expect.arrayContaining(['merged', 'failed']));
    },
  );
