import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sandbox } from '../support/confined.ts';
import { byAttempt, checks, WORK } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { send } from '../support/mock-server.ts';
import { gitWorld, HOLD, held, notice, sh } from '../support/shell.ts';
import { inReview, PATIENCE, pushAsOther, withHub } from './hub.ts';
import { tracesOf } from './traces.ts';

const SLOW = { timeout: 240_000 };
const gate = { checks: checks('test ! -e broken') };

async function setUp(rules = {}, settings = {}) {
  const w = gitWorld();
  const { hub, forge } = await withHub(w);
  w.configure({ gate, forge: { ...forge, ...rules }, ...settings });
  return { w, hub };
}

test('on GitHub: a flaky job, a real failure, a bot, a restart, and a push during a round', SLOW, async () => {
  const { w, hub } = await setUp({ trusted: ['lint[bot]'], token_env: undefined });
  w.write(
    { gh: `#!/bin/sh\n[ -z "$GH_CONFIG_DIR" ] && echo ${hub.token} || cat "$GH_CONFIG_DIR/hosts.yml"` },
    join(w.root, 'bin'),
  );
  w.write({ '.config/gh/hosts.yml': 'oauth_token: stored-login' }, w.env.HOME);
  w.env.GH_TOKEN = hub.token;
  const spy = '{ env; gh auth token; cat "$HOME/.config/gh/hosts.yml"; } >"$OUT/seen" 2>&1';
  await w.add('t', byAttempt(`${spy}; ${WORK}`, WORK, `${HOLD}; ${WORK}`), '--merge');
  const first = (await inReview(w, 't')).commit;
  expect(w.read('seen')).toContain('withheld-by-heeler');
  if (sandbox) expect(w.read('seen')).not.toContain('stored-login');

  // As on GitHub, a run exists for a while before it fails. Its jobs are read by another request than the run itself.
  const [run, asked] = [hub.run(first, null), hub.used.requests];
  await expect.poll(() => hub.used.requests, PATIENCE).toBeGreaterThan(asked + 10);
  hub.run(first, 'failure', [], run);
  await expect.poll(() => run.attempt, PATIENCE).toBe(2);
  expect(w.lines('starts')).toEqual(['t.1']);
  hub.run(first, 'failure', [`2027-01-02T03:04:05.0Z FAIL with ${hub.token}\n`], run);
  const second = (await inReview(w, 't', { pull: { rounds: 1 } })).commit;
  expect(w.read('t.2.prompt')).toMatch(/"CI \/ test" has failed.*\n```\nFAIL with \[masked\]\n```/);

  // The older commit's failure wakes nobody.
  hub.setStatus(first, 'late', 'failure');
  hub.run(second, 'success');
  await inReview(w, 't', { pull: { waits_for: 'merge', ci: 'passed', rounds: 1 } });
  expect((await w.heeler('ls')).stdout).toContain('CI passed, review none, waits: merge');
  await w.heeler('down');
  hub.say('lint[bot]', 1, 'An unused import.', { path: 't.txt', line: 1 });
  hub.say('other[bot]', 1, 'Buy coverage.');
  await w.heeler('up');
  await held(w);
  expect([w.read('t.3.prompt').match(/unused import|Buy coverage/g), await w.json('inbox')]).toEqual([
    ['unused import'],
    [],
  ]);
  const theirs = pushAsOther(w, 'heeler/t', 'echo theirs >theirs.txt');
  w.open('go');
  const third = (await inReview(w, 't', { pull: { rounds: 2, not_heard: ['other[bot]'] } })).commit;
  expect([hub.git('rev-parse', 'heeler/t'), hub.git('merge-base', theirs, third)]).toEqual([third, theirs]);

  // Its own reply is no feedback.
  hub.run(third, 'success');
  await inReview(w, 't', { pull: { waits_for: 'merge', rounds: 2 } });
  expect(hub.comments.filter(({ author }) => author === 'bot')).toMatchObject([{ replyTo: hub.comments[0].id }]);
  hub.git('branch', '-D', 'heeler/t');
  expect(await w.ended('t')).toMatchObject({ state: 'cancelled', detail: 'Its pull request was closed.' });
  expect([hub.pulls.length, w.lines('starts').length, w.git('rev-parse', 'heeler/t')]).toEqual([1, 3, third]);
  expect(tracesOf(w, hub.token)).toEqual([]);
});

test(
  'a daemon that dies as it opens a pull request, or as it replies, leaves neither half made nor doubled',
  SLOW,
  async () => {
    const { w, hub } = await setUp();
    const wasHeard: boolean[] = [];
    hub.interfere = async ({ method, url, socket }) => {
      if (method !== 'POST' || url.endsWith('graphql')) return;
      await w.killDaemon();
      // Time for a new daemon to ask again, if it were to.
      await Promise.race([w.heeler('up'), sleep(1_500)]);
      wasHeard.push(!socket.destroyed);
    };
    await w.add('t', undefined, '--merge');
    await expect.poll(() => hub.pulls, PATIENCE).toHaveLength(1);
    hub.say('writer', 1, 'Why?');
    await expect.poll(() => hub.comments, PATIENCE).toHaveLength(2);
    await inReview(w, 't', { pull: { rounds: 1, waits_for: 'merge' } });
    expect([wasHeard, hub.pulls.length, hub.comments.length]).toEqual([[true, true], 1, 2]);
  },
);

test('a merge is named by the title, a closing is told, and a merge by hand ends an escalation', SLOW, async () => {
  const { w, hub } = await setUp({ merge: true });
  await w.add('named', undefined, '--merge');
  await inReview(w, 'named');
  hub.pulls[0].title = 'A better title';
  hub.setStatus(pushAsOther(w, 'heeler/named', 'touch nit'), 'ci', 'success');
  await w.ended('named');
  expect(hub.git('log', '-1', '--format=%B', 'main')).toBe('A better title (#1)\n\nHeeler-Task: named');

  await w.add('closed', undefined, '--merge');
  await inReview(w, 'closed');
  hub.pulls[1].state = 'closed';
  await w.ended('closed');
  expect(await w.json('inbox')).toContainEqual(expect.objectContaining({ kind: 'cancelled', task_id: 'closed' }));

  await w.add('red', 'touch red', '--merge');
  hub.setStatus((await inReview(w, 'red')).commit, 'ci', 'failure');
  expect(await w.ended('red')).toMatchObject({ reason: 'ci_failed' });
  await w.killDaemon();
  hub.merge(3);
  await expect
    .poll(() => w.show('red'), PATIENCE)
    .toMatchObject({ state: 'done', overall: 'ACCEPTED', landing: 'merged' });
});

test("a chain's pull requests are stacked, and merged one after the other with no agent", SLOW, async () => {
  const { w, hub } = await setUp({ merge: true });
  await w.add('a', 'echo one >same.txt', '--merge');
  await w.add('b', 'echo two >same.txt', '--merge', '--after', 'a');
  const [a, b] = [await inReview(w, 'a'), await inReview(w, 'b', { pull: { waits_for: 'parent' } })];
  expect(hub.pulls.map(({ base }) => base)).toEqual(['main', 'heeler/a']);
  for (const { commit } of [a, b]) hub.setStatus(commit, 'ci', 'success');
  expect(await w.ended('a')).toMatchObject({ state: 'done', merged_commit: hub.git('rev-parse', 'main') });
  await expect.poll(() => hub.git('rev-parse', 'heeler/b'), PATIENCE).not.toBe(b.commit);
  hub.setStatus(hub.git('rev-parse', 'heeler/b'), 'ci', 'success');
  expect(await w.ended('b')).toMatchObject({ state: 'done', landing: 'merged' });
  expect([hub.pulls[1].base, hub.git('show', 'main:same.txt'), w.lines('starts')]).toEqual([
    'main',
    'two',
    ['a.1', 'b.1'],
  ]);
  expect(hub.git('log', '--format=%s %(trailers:key=Heeler-Task,valueonly,separator=)', '-2', 'main')).toMatch(
    /\(#2\) b\n.*\(#1\) a$/,
  );
});

test(
  'without [forge]: a fork is addressed, nothing unpushed goes out, and a suggestion is taken in',
  SLOW,
  async () => {
    const w = gitWorld({ gate, merge: { via: 'pr' } });
    sh(w, 'git clone -q --bare . ../me.git; git clone -q --bare . ../acme.git; git clone -q ../me.git ../theirs');
    for (const [remote, owner] of [
      ['origin', 'me'],
      ['upstream', 'acme'],
    ]) {
      w.git('remote', 'add', remote, `git@github.com:${owner}/app.git`);
      w.git('config', `url.${join(w.root, `${owner}.git`)}.insteadOf`, `git@github.com:${owner}/app.git`);
    }
    const listed = (login: string) =>
      JSON.stringify({
        url: `https://example.invalid/${login}`,
        isCrossRepository: true,
        headRepositoryOwner: { login },
      });
    const gh = `#!/bin/sh
    case $2 in
      list) [ -e "$OUT/created" ] && echo '[${listed('stranger')}, ${listed('me')}]' || echo '[${listed('stranger')}]' ;;
      create) echo "$@" >>"$OUT/created"; echo https://example.invalid/me ;;
    esac`;
    w.write({ gh }, join(w.root, 'bin'));
    w.commit({ 'unpushed.txt': '' });
    const first = await w.run('t', undefined, '--merge');
    expect([first.pull_request, w.filesIn(first.commit)]).toEqual([
      'https://example.invalid/me',
      ['README.md', 't.txt'],
    ]);

    const theirs = pushAsOther(w, 'heeler/t', 'echo better >README.md');
    await w.heeler('retry', 't', '--note', 'More.');
    const { state, commit, pull_request } = await w.ended('t');
    expect([state, pull_request, w.git('merge-base', theirs, commit)]).toEqual([
      'done',
      'https://example.invalid/me',
      theirs,
    ]);
    expect(w.git('-C', '../me.git', 'rev-parse', 'heeler/t')).toBe(commit);
    expect(w.lines('created')).toEqual([
      expect.stringMatching(/--head me:heeler\/t --base main .* --repo github\.com\/acme\/app$/),
    ]);
  },
);

longTest(
  'without [forge], work that began on unpushed commits leaves them behind when it is merged later',
  async () => {
    const w = gitWorld({ gate, merge: { via: 'pr' } });
    sh(w, 'git clone -q --bare . ../remote.git; git remote add origin ../remote.git');
    w.write({ gh: '#!/bin/sh\n[ $2 = list ] && echo [] || echo https://example.invalid/1' }, join(w.root, 'bin'));
    w.commit({ 'unpushed.txt': '' });
    expect(w.filesIn((await w.run('t')).commit)).toContain('unpushed.txt');
    expect(await w.json('merge', 't')).toMatchObject({ state: 'done', overall: 'PASS', landing: 'pull_request' });
    expect(sh(w, 'git -C ../remote.git log --all --format= --name-only').split('\n')).toEqual(['t.txt', 'README.md']);
  },
);

longTest(
  "an agent that rewrites the branch overwrites nobody's commit, and a commit that a person drops stays out",
  SLOW,
  async () => {
    const { w, hub } = await setUp();
    await w.add('t', byAttempt(WORK, `git reset -q --hard HEAD~; ${WORK}`, 'echo more >more.txt'), '--merge');
    await inReview(w, 't');
    const theirs = pushAsOther(w, 'heeler/t', 'echo theirs >theirs.txt');
    await inReview(w, 't', { commit: theirs, pull: { rounds: 0 } });
    hub.say('writer', 1, 'Tidy it.');
    const { commit } = await inReview(w, 't', { pull: { rounds: 1 } });
    expect([hub.git('merge-base', theirs, 'heeler/t'), w.filesIn(commit)]).toEqual([
      theirs,
      ['README.md', 't.txt', 'theirs.txt'],
    ]);

    const rewritten = pushAsOther(w, 'heeler/t', 'git reset -q --hard origin/main; echo own >t.txt');
    hub.say('writer', 1, 'Add more.');
    await inReview(w, 't', { pull: { rounds: 2 } });
    expect([hub.git('rev-parse', 'heeler/t~'), w.filesIn('origin/heeler/t')]).toEqual([
      rewritten,
      ['README.md', 'more.txt', 't.txt'],
    ]);
  },
);

longTest(
  "a reviewer's commit is checked before heeler merges, and the target is taken in where it must be",
  SLOW,
  async () => {
    const { w, hub } = await setUp({ merge: true });
    hub.rules.mustBeCurrent = true;
    await w.add('t', byAttempt(WORK, 'rm broken'), '--merge');
    await inReview(w, 't');
    pushAsOther(w, 'main', 'echo new >new.txt');
    hub.setStatus(pushAsOther(w, 'heeler/t', 'touch broken'), 'ci', 'success');
    const passCi = async () => {
      hub.setStatus(hub.git('rev-parse', 'heeler/t'), 'ci', 'success');
      return (await w.show('t')).state;
    };
    await expect.poll(passCi, PATIENCE).toBe('done');
    expect([hub.git('ls-tree', '--name-only', 'main'), w.lines('starts')]).toEqual([
      'README.md\nnew.txt\nt.txt',
      ['t.1', 't.2'],
    ]);
    expect(hub.git('rev-parse', 'main^{tree}')).toBe(w.git('rev-parse', `${(await w.show('t')).commit}^{tree}`));
    expect(await w.json('revert', 't')).toMatchObject({ state: 'in_review', changed_files: ['t.txt'] });
  },
);

longTest('work that comes too late for a merged pull request is kept, and opens no second one', SLOW, async () => {
  const { w, hub } = await setUp();
  await w.add('t', byAttempt(WORK, `${HOLD}; echo late >late.txt`), '--merge');
  await inReview(w, 't');
  await w.heeler('tell', 't', 'One more thing.');
  await held(w);
  hub.merge(1);
  w.open('go');
  const { state, leftovers } = await w.ended('t');
  expect([state, hub.pulls.length, w.filesIn(leftovers[0].kept_at)]).toEqual([
    'done',
    1,
    ['README.md', 'late.txt', 't.txt'],
  ]);
  expect(await notice(w)).toContain('merged before the latest work was pushed');
});

longTest(
  'an expired token gives one notice for all tasks and one for the issues, and a new one ends the wait',
  SLOW,
  async () => {
    const { w, hub } = await setUp({}, { env_file: 'env' });
    w.write({ env: `FORGE_TOKEN=${hub.token}` }, w.home);
    for (const id of ['a', 'b']) await w.add(id, undefined, '--merge');
    for (const id of ['a', 'b']) await inReview(w, id);
    await w.heeler('issues', 'on');
    const [old, before] = [hub.token, hub.used.requests];
    hub.token = 'renewed-token-0123456789';
    const texts = async () => (await w.json('inbox')).filter(({ kind }) => kind === 'paused').map(({ text }) => text);
    await expect.poll(texts, PATIENCE).toEqual(Array(2).fill(expect.stringContaining('refuses the token')));
    expect(hub.used.requests - before).toBeLessThan(20);
    w.write({ env: `FORGE_TOKEN=${hub.token}` }, w.home);
    await expect.poll(texts, PATIENCE).toEqual([]);
    await inReview(w, 'a', { reason: null });
    expect([old, hub.token].flatMap((token) => tracesOf(w, token))).toEqual([join(w.home, 'env')]);
  },
);

longTest('what a person does in the workspace of a task in review is checked and pushed', SLOW, async () => {
  const { w, hub } = await setUp();
  await w.add('t', undefined, '--merge');
  await inReview(w, 't');
  const opened = await w.start(['open', 't'], { env: { SHELL: '/bin/sh' }, input: 'echo mine >mine.txt' }).outcome;
  expect(opened.status, opened.stderr).toBe(0);
  await expect.poll(() => hub.git('ls-tree', '--name-only', 'heeler/t'), PATIENCE).toContain('mine.txt');
  expect([(await inReview(w, 't')).overall, w.lines('starts')]).toEqual(['PASS', ['t.1']]);
});

longTest('a deleted repository gives one notice', SLOW, async () => {
  const { w, hub } = await setUp();
  await w.add('a', undefined, '--merge');
  await inReview(w, 'a');
  const gone = {
    data: { repository: null },
    errors: [{ type: 'NOT_FOUND', message: 'Could not resolve to a Repository' }],
  };
  hub.interfere = ({ url }, response) =>
    url.endsWith('graphql') ? send(response, 200, gone) : send(response, 404, {});
  rmSync(hub.gitDir, { recursive: true });
  await w.add('b', undefined, '--merge');
  await expect
    .poll(() => w.json('inbox'), PATIENCE)
    .toMatchObject([
      { kind: 'paused', text: expect.stringMatching(/acme\/app (has been deleted|answers: Could not)/) },
    ]);
  await expect.poll(() => w.show('b'), PATIENCE).toMatchObject({ state: 'waiting', reason: 'blocked' });
});

longTest('issues become tasks once, by hand or by a trusted label, and bad ones are refused', SLOW, async () => {
  const { w, hub } = await setUp();
  await w.heeler('pause');
  const open = (author: string, labeller?: string) => {
    const { number, events, updatedAt } = hub.open(author, {
      title: '한글 title',
      body: 'It fails.',
      labels: labeller ? ['heeler'] : [],
    });
    if (labeller)
      events.push({ event: 'labeled', label: { name: 'heeler' }, actor: { login: labeller }, created_at: updatedAt });
    return number;
  };
  const [byHand, labelled, selfLabelled] = [open('stranger'), open('writer', 'writer'), open('stranger', 'stranger')];
  expect(await w.heeler('add', '--issue', `#${byHand}`, 'Be brief.')).toMatchObject({
    stdout: 'issue-1\n',
    stderr: expect.stringContaining('stranger wrote the issue'),
  });
  expect(await w.show('issue-1')).toMatchObject({
    title: 'Issue #1: 한글 title',
    prompt: expect.stringMatching(/It fails[\s\S]*Be brief\.$/),
  });
  expect(await w.heeler('add', '--issue', '99')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('has no open issue 99'),
  });

  await w.heeler('issues', 'on');
  await expect
    .poll(() => w.json('inbox'), PATIENCE)
    .toMatchObject([
      { text: expect.stringContaining(`issues/${selfLabelled} has not become a task: stranger labelled it`) },
    ]);
  await w.heeler('cancel', `issue-${labelled}`);
  const notes = () => hub.comments.filter(({ number }) => number === labelled).map(({ body }) => body);
  await expect.poll(notes, PATIENCE).toEqual([expect.stringContaining('was cancelled')]);

  // Even when heeler has forgotten the task.
  await w.heeler('gc', '--older-than', '0s');
  await w.heeler('down');
  const last = open('writer', 'writer');
  await expect.poll(() => w.show(`issue-${last}`).catch(() => null), PATIENCE).not.toBeNull();
  expect((await w.json('ls')).map(({ id }) => id).sort()).toEqual(['issue-1', `issue-${last}`]);
  expect([(await w.heeler('issues', 'off')).stdout, await w.json('inbox')]).toEqual(['No issues become tasks.\n', []]);
});
