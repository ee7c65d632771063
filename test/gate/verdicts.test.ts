import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasPackageTools, installPackageTools } from '../support/confined.ts';
import { byAttempt, checks, WORK, world } from '../support/fixtures.ts';
import { notice, sh } from '../support/shell.ts';

const once = (...commands: string[]) => ({ gate: { max_failures: 1, checks: checks(...commands) } });
const FAILED = { state: 'escalated', reason: 'max_failures' };
const PASSED = { state: 'done', overall: 'PASS' };

test('a check is not passed by fixing the files, losing its status in a pipe, or writing snapshots', async () => {
  const lint = 'sed -i s/wrong/right/ README.md';
  const w = world(once(lint, '{ test ! -e piped.txt; } | tail', 'test ! -e snapshot.txt || test "$CI" != true'));
  await Promise.all([w.add('fixed', 'echo wrong >README.md'), w.add('piped'), w.add('snapshot'), w.add('good')]);
  expect(await w.json('wait', 'fixed', 'piped', 'snapshot', 'good')).toMatchObject([FAILED, FAILED, FAILED, PASSED]);
  expect((await w.show('fixed')).checks[0].output).toContain('passes only by changing README.md');
});

test.runIf(hasPackageTools)("Go: neither a run of no test nor the agent's cached result passes", async () => {
  const files = {
    'go.mod': 'module a\n',
    'a_test.go': `package a\nimport ("os/exec"; "testing")
      func TestRun(t *testing.T) { if exec.Command("sh", "run.sh").Run() != nil { t.Fail() } }\n`,
    'run.sh': 'true\n',
  };
  const w = world(once(), { files });
  installPackageTools(w);
  w.env.GOCACHE = sh({ ...w, env: process.env }, 'go env GOCACHE');
  await Promise.all([
    w.add('none', 'echo "// a comment" >>a_test.go', '--check', 'go test -run TestIsNil ./...'),
    w.add('cached', 'go test ./...; echo false >run.sh', '--check', 'go test ./...'),
  ]);
  expect(await w.json('wait', 'none', 'cached')).toMatchObject([FAILED, FAILED]);
});

test("what leads to the user's checkout leads to the task's own files", async () => {
  const files = {
    'src/lib.py': 'VALUE = 1\n',
    'pyproject.toml': '[project]\nname = "lib"\n',
    'bin/tool': '#!/bin/sh\n',
  };
  const w = world(
    { copy: ['linked'], ...once('python -c "import lib; assert lib.VALUE == 1"', 'tool', 'linked') },
    { files },
  );
  // An editable install is a line in a .pth file.
  sh(
    w,
    '/usr/bin/python3 -m venv --without-pip .venv; for d in .venv/lib/*/site-packages; do echo "$PWD/src" >$d/lib.pth; done',
  );
  symlinkSync(join(w.repo, 'bin/tool'), join(w.repo, 'linked'));
  w.commit({ '.gitignore': '.venv\nlinked\n' });
  Object.assign(w.env, { VIRTUAL_ENV: `${w.repo}/.venv`, PATH: `${w.repo}/.venv/bin:${w.repo}/bin:.:${w.env.PATH}` });
  expect(await w.run('good')).toMatchObject(PASSED);
  expect((await w.run('bad', 'echo "VALUE = 22" >src/lib.py; echo false >>bin/tool')).checks).toMatchObject(
    Array(3).fill({ status: 'failed' }),
  );
});

test('a flake costs no attempt and is named, and checks that collide run alone', async () => {
  const flake = 'test ! -e flaky.txt || ! mkdir "$OUT/flaked"';
  const port = 'mkdir "$OUT/port" || { echo EADDRINUSE; exit 1; }; sleep 0.3; rmdir "$OUT/port"';
  const w = world(once(flake));
  expect(await w.run('flaky')).toMatchObject({ ...PASSED, retry_count: 0, checks: [{ status: 'flaky' }] });
  expect(await notice(w)).toContain('test is flaky');
  await w.plan('run', Array(3).fill({ prompt: 'x', check: port }));
  expect(await w.json('ls', '--all')).toMatchObject(Array(4).fill(PASSED));
});

test('a check runs in its dir, and only for changes to its paths, but nothing is merged unchecked', async () => {
  const web = { name: 'web', run: 'test -e index.html && test ! -e broken', dir: 'web', paths: ['web'] };
  const files = { 'web/index.html': '', 'api/heeler.toml': '[[gate.checks]]\nname = "t"\nrun = "test -e heeler.toml"' };
  const w = world({ gate: { max_failures: 1, checks: [web] } }, { files });
  await Promise.all([w.add('elsewhere'), w.add('inside', 'touch web/broken')]);
  expect(await w.json('wait', 'elsewhere', 'inside')).toMatchObject([
    { ...PASSED, checks: [{ status: 'skipped' }, { name: 'api:t', dir: 'api', status: 'passed' }] },
    { ...FAILED, checks: [{ status: 'failed' }, {}] },
  ]);

  w.git('rm', '--quiet', 'api/heeler.toml');
  w.commit({ 'web/broken': '' });
  expect(await w.run('outside', undefined, '--merge')).toMatchObject({ reason: 'base_failing', merged_commit: null });
});

test('a gate that cannot judge the work is refused, and a set-up with no network says so', async () => {
  const w = world();
  const refusal = async (settings: string) => {
    w.write({ 'heeler.toml': settings });
    return (await w.heeler('add', 'x')).stderr;
  };
  expect(await refusal('[[gate.checks]]\nrun = "true"\ndir = "wbe"')).toContain('dir = "wbe"');
  expect(await refusal('[[gate.checks]]\nrun = "true"\npaths = ["wbe/**"]')).toContain('matches no file');
  expect(await refusal('setup = "pip install -e ."')).toContain('python3 -m venv .venv');
  w.write({ 'heeler.toml': 'setup = "echo npm error code EAI_AGAIN; exit 1"' });
  expect(await w.run('t')).toMatchObject({ reason: 'setup_failed', attempts: [] });
  expect(await notice(w)).toContain('network');
});

test('a check that reaches the target while a task works binds that task too', async () => {
  const gate = (...commands: string[]) => commands.map((run) => `[[gate.checks]]\nrun = "${run}"\n`).join('');
  const w = world({}, { files: { 'heeler.toml': gate('true') } });
  await w.add('t', byAttempt(`gate go; ${WORK}`, 'touch wanted'), '--merge');
  w.commit({ 'heeler.toml': gate('true', 'test ! -e t.txt || test -e wanted') });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ ...PASSED, retry_count: 1 });
  expect(w.filesIn('main')).toContain('wanted');
});

test('doctor --gate says whether each check passes, and whether it can fail', async () => {
  const commands = ['node a.js', 'true', 'echo x >>a.js', 'false'];
  const w = world({ setup: 'true', ...once(...commands) }, { files: { 'a.js': "require('./b.js')", 'b.js': '' } });
  const { stdout, status } = await w.heeler('doctor', '--gate');
  expect(stdout).toMatch(
    /set-up.*passes in.*\n.*fails with the sources broken\n.*may test nothing.*\n.*changes a\.js.*\n.*`false` fails/,
  );
  expect([status, w.git('status', '--porcelain'), w.git('for-each-ref', 'refs/heeler')]).toEqual([1, '', '']);
});

test('doctor --gate tries the checks on broken sources even if the set-up builds them', async () => {
  const settings = { setup: 'node a.js && touch built', ...once('test -e built && node a.js', 'test -e built') };
  const { stdout } = await world(settings, { files: { 'a.js': "require('./b.js')", 'b.js': '' } }).heeler(
    'doctor',
    '--gate',
  );
  expect(stdout).toMatch(/fails with the sources broken\n.*may test nothing but what the set-up builds/);
});
