import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAIM, UNNAMED } from '../../src/core/task/writes.ts';
import { shellWrites } from '../../src/platform/audit/shell-writes.ts';
import { checks, stream, world } from '../support/fixtures.ts';

test.each([
  ['ls -la && git status | head -3; grep x a 2>&1 >/dev/null', []],
  ['find . -name x; sed -n 1p a; while [ ! -e go ]; do sleep 1; done', []],
  ['cat >"내 파일.md" <<E\nrm -rf /\nE', ['내 파일.md']],
  ['cd src && echo x >>a.ts; cd "$HOME/b"; touch c', ['src/a.ts', '~/b/c']],
  ["sed -i 's/a/b/' a b | tee -a log", ['a', 'b', 'log']],
  ['git rm -r tests', ['tests', 'tests/**']],
  ['cp x/a lib', ['lib', 'lib/a']],
  ['cd x; heeler done', [CLAIM]],
  ['echo "$(python fix.py)"', [UNNAMED]],
  ['find . -delete', [UNNAMED]],
  ['git checkout . >log', [UNNAMED, 'log']],
  ['if then (', [UNNAMED]],
])('the writes of `%s` are found', (script, paths) => {
  expect(shellWrites(script)).toEqual(paths);
});

test('a script of any depth or length is read without an error', () => {
  for (const script of [
    `${'( '.repeat(9_000)}x${' )'.repeat(9_000)}`,
    `echo ${'$('.repeat(9_000)}x${')'.repeat(9_000)}`,
    `${'x && '.repeat(15_000)}x`,
    'x'.repeat(200_000),
  ])
    expect(shellWrites(script)).toEqual([UNNAMED]);
});

test.each(['in git', 'outside git'])(
  '%s, tasks that share a directory answer only for their own work',
  async (place) => {
    const files = { 'a.test.js': "test('a', () => expect(1).toBe(1));\n", 'golden.txt': 'v1' };
    const w = world({}, { files });
    const dir = place === 'in git' ? w.repo : w.env.HOME;
    w.write(files, dir);
    const team = { agent: 'streaming', workspace: 'shared', dir, concurrency: 5 };
    const gate = { checks: checks('true'), protect: ['golden.txt'], max_failures: 1 };
    w.configure({ concurrency: 5, gate, teams: { all: team } });
    const outside = join(w.out, 'script.sh');
    const commands = {
      idle: 'ls',
      innocent: 'echo x >mine.txt',
      guilty: 'rm a.test.js; echo v2 >golden.txt',
      unnamed: 'sh -c "touch made.txt"',
      elsewhere: `echo x >${outside}`,
    };
    const ids = Object.keys(commands);
    for (const [id, command] of Object.entries(commands)) {
      const call = `${stream.call('1', 'Bash', { command })}${command}\n${stream.returned('1', 'ok')}`;
      w.script(id, `${stream.init()}gate go\n${call}echo ${id} >>"$OUT/did"; gate end\n${stream.result()}`);
    }
    await w.plan(
      'add',
      ids.map((id) => ({ id, prompt: id, team: 'all' })),
    );
    await expect.poll(() => w.lines('starts')).toHaveLength(5);
    w.open('go');
    await expect.poll(() => w.lines('did')).toHaveLength(5);
    w.open('end');
    expect(await w.json('wait', ...ids)).toMatchObject([
      { changed_files: [], checks: [{ name: 'changes', status: 'failed' }, {}] },
      { changed_files: ['mine.txt'], overall: 'PASS' },
      { checks: [{ name: 'protect', status: 'failed' }, {}] },
      { changed_files: [], overall: 'PASS' },
      { changed_files: [], overall: 'PASS' },
    ]);
    const notices = Object.fromEntries((await w.json('inbox')).map(({ task_id, text }) => [task_id, text]));
    expect(notices.unnamed).toContain('Not known to be its own');
    expect(notices.elsewhere).toContain(`Changed elsewhere: ${outside}`);
  },
);
