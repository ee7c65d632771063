import { expect, test } from 'vitest';
import { reachOf } from '../../src/execution/gate/reach.ts';
import { narrowed } from '../../src/execution/gate/runners.ts';
import { checks, world } from '../support/fixtures.ts';

const MAKEFILE = '.PHONY: all\nall: units\nunits:\n\tpytest\ndocs: # the manual\n\tsphinx\n';

test.each([
  ['make', MAKEFILE, ['pytest']],
  ['make -j 4 CI=1', MAKEFILE, ['pytest']],
  ['make', `.DEFAULT_GOAL := docs\n${MAKEFILE}`, ['sphinx']],
  ['make docs', MAKEFILE, ['sphinx']],
])('%s is followed to the programs that it runs', (run, makefile, programs) => {
  const { commands } = reachOf({ run }, new Map([['Makefile', makefile]]));
  expect(commands.map(([program]) => program).filter((program) => program !== 'make')).toEqual(programs);
});

const FOLDERS = new Map([
  ['package.json', '{"scripts": {"test": "mocha", "web": "cd web && npm test"}}'],
  ['web/package.json', '{"scripts": {"test": "jest"}}'],
  ['Makefile', 'all:\n\tcd web && \\\n\t  npm test\n\tnpm test\n\t$(MAKE) -C api\n'],
  ['api/Makefile', MAKEFILE],
]);

test.each([
  ['cd web && npm test', ['jest']],
  ['(cd web/ && npm test) && npm test', ['jest', 'mocha']],
  ['cd web\ncd ../api; make', ['pytest']],
  ['cd "$(git rev-parse --show-toplevel)" && npm test', ['mocha']],
  ['npm --prefix web test', ['jest']],
  ['yarn --cwd=web test', ['jest']],
  ['npm test -- --dir web', ['mocha']],
  ['npm run web', ['jest']],
  ['make -C api docs', ['sphinx']],
  ['make', ['jest', 'mocha', 'pytest']],
])('%s is followed into other folders', (run, programs) => {
  const found = reachOf({ run }, FOLDERS).commands.map(([program]) => program);
  expect(found.filter((program) => !/^(cd|make|npm|yarn)$/.test(program))).toEqual(programs);
});

test.each(['npm --prefix web test', 'npm run web'])('%s is given no paths, since it runs elsewhere', (run) => {
  expect(narrowed({ name: 'test', run, timeout: 1, goal: false }, ['web/a.test.js'], FOLDERS)).toBeNull();
});

test('weakening the script of another folder is a doubt', async () => {
  const files = { Makefile: 'test:\n\t$(MAKE) -C web\n', 'web/Makefile': 'test:\n\tls\n' };
  const w = world({ gate: { checks: checks('make test || true') } }, { files });
  const task = await w.run('t', `printf 'test:\\n\\ttrue\\n' >web/Makefile`);
  expect(task).toMatchObject({ reason: 'needs_review', detail: expect.stringContaining('web/Makefile') });
});
