import { expect, test } from 'vitest';
import { reachOf } from '../../src/execution/gate/reach.ts';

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
