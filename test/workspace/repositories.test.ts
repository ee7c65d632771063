import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/platform/system/programs.ts';
import { canMount, mountCaseless } from '../support/disks.ts';
import { WORK } from '../support/fixtures.ts';
import { gitWorld, HOLD, held, sh } from '../support/shell.ts';
import type { World } from '../support/world.ts';
import { taskIn, unusedWorld } from './harness.ts';

const lacks = (program: string) => !process.env.HEELER_TEST_ALL && !findProgram(program, process.env);
const COMMIT = 'git add -A; git commit -qm more';

/** The target moves meanwhile, so the merge is made and checked in the queue's worktree too. */
async function mergeBehindUser(w: World, script: string, check: string, cwd = w.repo) {
  w.script('t', `${script}\n${HOLD}`);
  await w.start(['add', 'x', '--id', 't', '--merge', '--check', check], { cwd }).outcome;
  await held(w);
  sh(w, 'touch meanwhile; git add --sparse meanwhile; git commit -qm meanwhile', cwd);
  w.open('go');
  const task = await w.ended('t');
  expect(task, task.detail).toMatchObject({ overall: 'PASS', attempts: [{}], leftovers: [] });
  expect(sh(w, 'git status --porcelain; git fsck --no-dangling', cwd)).toBe('');
  return task;
}

test.skipIf(lacks('git-lfs'))('Git LFS files are whole in the worktree, and land whoever commits them', async () => {
  const w = gitWorld();
  sh(w, `git lfs install; git lfs track '*.bin'; echo old >old.bin; ${COMMIT}`);
  await mergeBehindUser(
    w,
    `cat old.bin >a.bin; echo a >>a.bin; ${COMMIT}; echo b >a.bin; echo c >c.bin`,
    'grep -x old old.bin',
  );
  expect(sh(w, 'cat a.bin c.bin; git show main:c.bin | head -c 7')).toBe('b\nc\nversion');
  expect(sh(w, 'git show "$(git rev-list --all -- a.bin | tail -1):a.bin" | git lfs smudge')).toBe('old\na');
});

test.skipIf(lacks('git-lfs'))("the Git LFS file in an agent's stash outlasts `git lfs prune`", async () => {
  const w = gitWorld();
  sh(w, `git lfs install; git lfs track '*.bin'; echo old >old.bin; ${COMMIT}`);
  const { leftovers } = await w.run('t', 'echo stashed >old.bin; git stash -q; touch work');
  const [folder, ref] = ['Git LFS', 'stash'].map((word) => leftovers.find(({ what }) => what.includes(word)).kept_at);
  sh(w, `git lfs prune; cp -R '${folder}/.' .git`);
  expect(sh(w, `git show ${ref}:old.bin | git lfs smudge`)).toBe('stashed');
});

test.skipIf(lacks('git-crypt'))('git-crypt files are open in the worktree, and are committed encrypted', async () => {
  const w = gitWorld();
  sh(w, `git-crypt init; echo '*.key filter=git-crypt diff=git-crypt' >.gitattributes; echo old >old.key; ${COMMIT}`);
  await mergeBehindUser(w, `cp old.key a.key; ${COMMIT}; echo plain >b.key`, 'grep -x old a.key');
  expect(sh(w, 'cat a.key b.key')).toBe('old\nplain');
  for (const file of ['a.key', 'b.key']) expect(w.git('cat-file', 'blob', `main:${file}`)).toContain('GITCRYPT');
});

function withSubmodules(w: World): void {
  const add = 'git -c protocol.file.allow=always submodule -q';
  sh(w, `git clone -q repo inner; git clone -q repo lib; cd lib; ${add} add ../inner deep; ${COMMIT}`, w.root);
  sh(w, `${add} add --name other-name ../lib vendor/lib; ${add} update --init --recursive; ${COMMIT}`);
}

test("submodules come from the user's copies, nested ones too, with their remotes gone", async () => {
  const w = gitWorld();
  withSubmodules(w);
  sh(w, 'rm -rf lib inner', w.root);
  const status = 'git status --porcelain >"$OUT/status"; git submodule update --init --recursive || exit 1';
  await mergeBehindUser(w, `${status}; ${WORK}`, 'test -f vendor/lib/deep/README.md');
  expect(w.read('status')).toBe('');
});

test('a submodule that the agent moves to a published commit is checked there, and lands', async () => {
  const w = gitWorld();
  withSubmodules(w);
  const newer = sh(w, `touch newer; ${COMMIT}; git rev-parse HEAD`, join(w.root, 'lib'));
  await w.add(
    't',
    `git -C vendor/lib pull -q origin main; git -C vendor/lib fetch -q; ${HOLD}`,
    '--merge',
    '--check',
    'test -f vendor/lib/newer',
  );
  await held(w);
  w.commit({ meanwhile: '' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', changed_files: ['vendor/lib'], leftovers: [] });
  expect(w.git('rev-parse', 'main:vendor/lib')).toBe(newer);
});

test('a commit that only a submodule of the worktree has fails the gate, and is not deleted', async () => {
  const w = gitWorld({ gate: { max_failures: 1 } });
  withSubmodules(w);
  const task = await w.run('t', `cd vendor/lib; touch mine; ${COMMIT}`);
  expect(task.checks).toMatchObject([{ name: 'commit', output: expect.stringContaining('vendor/lib') }]);
  await w.heeler('cancel', 't');
  expect(existsSync(join(task.worktree, 'vendor/lib/mine'))).toBe(true);
});

test('a sparse checkout gives a whole worktree, and stays sparse', async () => {
  const w = gitWorld({}, { files: { 'near/a': 'a', 'far/b': 'b' } });
  w.git('sparse-checkout', 'set', '--sparse-index', 'near');
  await mergeBehindUser(w, 'echo new >>near/a; echo new >>far/b', 'grep new far/b');
  expect([sh(w, 'ls; cat near/a'), w.git('show', 'main:far/b')]).toEqual(['meanwhile\nnear\nanew', 'bnew']);
});

test.each([
  ['a shallow clone', 'git clone -q --depth 1 "file://$PWD/repo" copy'],
  [
    'a partial clone',
    'git -C repo config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD/repo" copy',
  ],
  [
    'a worktree of a bare repository',
    'git clone -q --bare repo bare.git; git -C bare.git worktree add -q ../copy main',
  ],
  ['a checkout with its git directory elsewhere', 'git clone -q --separate-git-dir=elsewhere repo copy'],
  ['a repository with SHA-256', `git init -qb main --object-format=sha256 copy; cd copy; echo x >README.md; ${COMMIT}`],
])('work lands in %s', async (_, make) => {
  const w = gitWorld();
  w.commit({ 'README.md': 'second\n' });
  sh(w, make, w.root);
  const copy = join(w.root, 'copy');
  await mergeBehindUser(
    w,
    `git log -p >/dev/null || exit 1; echo a >README.md; ${COMMIT}; ${WORK}`,
    'test -f t.txt',
    copy,
  );
  expect(sh(w, 'cat README.md t.txt', copy)).toBe('a\nt.1');
});

test("a merge follows the repository's attributes", async () => {
  const w = gitWorld({}, { files: { '.gitattributes': 'NEWS merge=union\n', NEWS: 'old\n' } });
  await w.add('t', `echo agent >>NEWS; ${HOLD}`, '--merge', '--check', 'true');
  await held(w);
  w.commit({ NEWS: 'old\nuser\n' });
  w.open('go');
  expect([(await w.ended('t')).attempts.length, w.git('show', 'main:NEWS')]).toEqual([1, 'old\nuser\nagent']);
});

test.skipIf(process.platform === 'darwin')(
  'names that are not UTF-8 are copied, saved, set aside and merged',
  async () => {
    const w = gitWorld({ copy: ['*.local'] }, { files: { '.gitignore': '*.log\n*.local\n' } });
    const name = (text: string) => `"$(printf '${text}')"`;
    sh(w, `echo old >${name('caf\\351')}; echo x >${name('gone\\377')}; echo x >${name('\\351.local')}; ${COMMIT}`);
    const script = `echo new >${name('caf\\351')}; rm gone*; echo new >${name('a\\n"\\\\\\376')}; touch ${name('\\351.log')}`;
    const task = await w.run('t', script, '--merge', '--check', 'grep new caf* && ls *.local && ! ls *.log');
    expect([task.overall, task.leftovers]).toEqual(['PASS', [{ what: '\ufffd.log', kept_at: null }]]);
    expect(sh(w, 'cat caf* a*; git status --porcelain; git ls-files | wc -l')).toBe('new\nnew\n3');
  },
);

// This disk has no links or sockets, so no daemon can live on it.
test.skipIf(lacks('mkfs.exfat') || !canMount)(
  'on a disk that ignores case, a change of case is work and twin names are not',
  async () => {
    const w = unusedWorld({ 'button.js': 'b', 'Dir/x': 'x', NOTES: 'upper', notes: 'lower' });
    rmSync(join(w.home, 'config.toml'));
    mountCaseless(w.home);
    const { open, prepare, save } = taskIn('isolated', w);
    await prepare();
    expect((await save()).work.files).toEqual([]);
    sh(w, 'mv button.js step; mv step Button.js; mv Dir step; mv step dir', open().dir);
    await save();
    await open().check(async () => []);
    expect(w.filesIn('heeler/t')).toEqual(['Button.js', 'NOTES', 'dir/x', 'notes']);
    expect(w.git('show', 'heeler/t:NOTES', 'heeler/t:notes')).toBe('upperlower');
  },
);
