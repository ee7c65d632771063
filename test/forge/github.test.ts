import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { sortComments } from '../../src/core/forge/comments.ts';
import { Away } from '../../src/execution/jobs/away.ts';
import { tellingPart } from '../../src/integrations/forges/ci-log.ts';
import { connect } from '../../src/integrations/forges/connect.ts';
import { githubApis } from '../../src/integrations/forges/kinds/github.ts';
import { currentChecks } from '../../src/integrations/forges/kinds/github-checks.ts';
import { FakeGitHub, REPO } from '../support/github.ts';
import { isLongRun } from '../support/long.ts';
import { send } from '../support/mock-server.ts';
import { World } from '../support/world.ts';
import { BRANCH, forgeContract, type Stage } from './contract.ts';

let [w, hub, stage]: [World, FakeGitHub, Stage] = [];
const forgeOf = (timeoutMs?: number) => connect(stage.place, async () => hub.token, { timeoutMs }).forge;

beforeAll(async () => {
  w = new World();
  hub = await new FakeGitHub(w.root).start();
  const head = w.commit({ a: 'a\n' });
  w.git('push', '--quiet', hub.gitDir, 'HEAD~:refs/heads/main', `HEAD:refs/heads/${BRANCH}`, 'HEAD:refs/heads/other');
  const states = { approved: 'APPROVED', changes: 'CHANGES_REQUESTED', draft: 'PENDING' };
  stage = {
    place: { kind: 'github', url: hub.url, repo: REPO, headRepo: REPO, tokenEnv: 'FORGE_TOKEN' },
    token: hub.token,
    head,
    pageSize: 100,
    openFromFork: async () => hub.open('stranger', { branch: BRANCH, base: 'main', from: 'acme/fork', body: '' }),
    say: async (user, number, text) => hub.say(user, number, text),
    async review(user, number, verdict, text, onLine) {
      const { id } = hub.say(user, number, text, { state: states[verdict] });
      if (onLine) hub.say(user, number, onLine, { path: 'a', line: 1, review: id });
    },
    setStatus: async (context, state) => hub.setStatus(head, context, state),
    openIssue: async (user, body) => hub.open(user, { title: 'A fault', body }).number,
    async label(login, number) {
      const { events, updatedAt } = hub.touch(number, { labels: ['heeler'] });
      events.push({ event: 'labeled', label: { name: 'heeler' }, actor: { login }, created_at: updatedAt });
    },
    async editIssue(login, number, change) {
      const issue = hub.touch(number, change);
      if (change.body) issue.editedAt = issue.updatedAt;
      else issue.events.push({ event: 'renamed', rename: {}, actor: { login }, created_at: issue.updatedAt });
    },
  };
});
afterEach(() => {
  hub.interfere = () => false;
  expect(hub.faults.splice(0)).toEqual([]);
});
afterAll(() => {
  hub.close();
  w.remove();
});

describe('the contract', () => forgeContract(() => stage));

test('the fake refuses what the schemas of GitHub do', async () => {
  const { api } = connect(stage.place, async () => hub.token);
  await api.get(`/repos/${REPO}/pulls?limit=5`).catch(() => {});
  await api.change('PUT', `/repos/${REPO}/pulls/1/merge`, { merge_method: 'fast' }).catch(() => {});
  await api.ask(`${hub.url}/api/graphql`, { query: '{ viewer { nickname } }' }).catch(() => {});
  expect(hub.faults.splice(0)).toEqual(
    ['no parameter limit', 'allowed values', 'nickname'].map((text) => expect.stringContaining(text)),
  );
});

test.each([
  ['https://github.com', 'https://api.github.com', 'https://api.github.com/graphql'],
  ['https://acme.ghe.com', 'https://api.acme.ghe.com', 'https://api.acme.ghe.com/graphql'],
  ['https://git.example.org', 'https://git.example.org/api/v3', 'https://git.example.org/api/graphql'],
])('the APIs of %s', (url, rest, graph) => expect(githubApis(url)).toEqual({ rest, graph }));

const run = (id: number, conclusion: string | null, more = {}) => {
  const status = conclusion ? 'completed' : 'queued';
  return { id, name: 'CI', workflow_id: 1, check_suite_id: id, event: 'push', status, conclusion, ...more };
};
const job = (suite: number, conclusion: string | null, name = 'test') => {
  const status = conclusion ? 'completed' : 'queued';
  return {
    id: suite * 10 + name.length,
    name,
    status,
    conclusion,
    output: {},
    check_suite: { id: suite },
    app: { id: 1 },
  };
};

test.each([
  [
    'a cancelled run that was replaced',
    [run(1, 'cancelled'), run(2, 'success')],
    [job(1, 'cancelled'), job(2, 'success')],
    ['passed'],
  ],
  ['one whose replacement has no job yet', [run(1, 'cancelled'), run(2, null)], [job(1, 'cancelled')], ['pending']],
  [
    'one that gave way to another event',
    [run(1, 'success'), run(2, 'cancelled', { event: 'pull_request' })],
    [job(1, 'success'), job(2, 'cancelled')],
    ['passed'],
  ],
  ['one that nothing replaced', [run(1, 'cancelled')], [job(1, 'cancelled')], ['failed now']],
  [
    'a failure that a skipped run follows',
    [run(1, 'failure'), run(2, 'skipped')],
    [job(1, 'failure'), job(2, 'skipped')],
    ['failed now'],
  ],
  [
    'a job of the same name in another workflow',
    [run(1, 'failure'), run(2, 'success', { workflow_id: 2 })],
    [job(1, 'failure'), job(2, 'success')],
    ['failed now', 'passed'],
  ],
  ['a failure in a run that goes on', [run(1, null)], [job(1, 'failure')], ['failed later', 'pending']],
  ['a second failure', [run(1, 'failure', { run_attempt: 2 })], [job(1, 'failure')], ['failed']],
  ['a workflow that cannot start', [run(1, 'startup_failure')], [], ['failed']],
  ["a fork's run that waits for approval", [run(1, 'action_required')], [], ['held']],
  ["another service's check", [], [job(7, 'timed_out')], ['failed']],
])('of the runs of a commit, the newest decides: %s', (_, runs, jobs, expected) => {
  const seen = currentChecks(jobs, runs, []).map(({ state, rerun }) =>
    state === 'failed' && rerun ? `${state} ${rerun}` : state,
  );
  expect(seen).toEqual(expected);
});

test('a failed run is run again once, however often that is asked', async () => {
  const [forge, commit] = [forgeOf(), 'a'.repeat(40)];
  const failed = hub.run(commit, 'failure');
  const [{ id }] = await forge.checks(commit);
  await forge.rerun(commit, [id]);
  hub.run(commit, 'failure', [], failed);
  const [again] = await forge.checks(commit);
  await forge.rerun(commit, [id, again.id]);
  expect([failed.attempt, again.state, again.rerun]).toEqual([2, 'failed', undefined]);
});

test('a huge log is cut to its telling part in bounded memory, and the token goes neither to it nor from it', async () => {
  const [forge, commit, megabytes] = [forgeOf(), 'b'.repeat(40), isLongRun ? 100 : 6];
  const stamp = '2027-01-02T03:04:05.6789012Z ';
  const filler = `${stamp}${'compiling a module '.repeat(50)}\n`.repeat(1_070);
  let [before, most] = [process.memoryUsage().heapUsed, 0];
  function* log() {
    for (let n = 0; n < megabytes; n++) {
      if (n === megabytes / 2)
        yield* [`${stamp}FAIL sum.test.js with ${hub.token.slice(0, 9)}`, `${hub.token.slice(9)}\n`];
      most = Math.max(most, process.memoryUsage().heapUsed);
      before = Math.min(before, process.memoryUsage().heapUsed);
      yield filler;
    }
    yield `${stamp}##[error]exit code 1\n${stamp}Post job cleanup.\n${stamp}tidying\n`;
  }
  hub.run(commit, 'failure', log());
  const text = await tellingPart(await forge.log(commit, (await forge.checks(commit))[0]));
  expect(text).toMatch(/\nFAIL sum\.test\.js with \[masked\]\n[\s\S]*exit code 1$/);
  expect([text.length < 15_000, most - before < 80 * 2 ** 20, hub.shownToLogs]).toEqual([true, true, [undefined]]);
});

test('1,000 comments are all read, reach the agent 50 at a time, and cost nothing to read again', async () => {
  const forge = forgeOf();
  const { number } = hub.open('bot', { branch: 'other', base: 'main' });
  for (let n = 0; n < 1_000; n++) hub.say('writer', number, `Change ${n}`);
  const comments = (await forge.discussion(number)).map((one) => ({ ...one, key: one.id }));
  const handled = comments.slice(0, 900).map(({ key }) => key);
  const { requests } = sortComments(comments, new Set(['writer']), handled);
  expect([comments.length, requests.length, requests[0].text]).toEqual([1_000, 50, 'Change 900']);
  const { rest } = hub.used;
  hub.say('writer', number, 'One more');
  expect([(await forge.discussion(number)).length, hub.used.rest - rest]).toEqual([1_001, 1]);
});

test('pull requests that are looked at together cost one query for 40', async () => {
  const numbers = Array.from({ length: 41 }, () => hub.open('bot', { branch: 'main', base: 'main' }).number);
  const [forge, { graph }] = [forgeOf(), hub.used];
  expect(await Promise.all(numbers.map(async (number) => (await forge.pull(number)).state))).toEqual(
    Array(41).fill('open'),
  );
  expect(hub.used.graph - graph).toBe(2);
});

test("heeler uses the merge queue where there is one, and never an administrator's right to pass over the rules", async () => {
  const pull = hub.open('bot', { branch: 'other', base: 'main' });
  const merge = () => forgeOf().merge(pull.number, { head: stage.head, squash: true, subject: '', body: '' });
  hub.rules.needsApproval = true;
  await expect(merge()).rejects.toThrow('do not allow that yet (blocked)');
  hub.rules.hasMergeQueue = true;
  expect([await merge(), pull.isQueued, pull.state]).toEqual(['queued', true, 'open']);
});

const inAnHour = () => ({
  'x-ratelimit-remaining': '0',
  'x-ratelimit-reset': `${Math.ceil(Date.now() / 1_000) + 1_800}`,
});

test.each([
  [
    'the hourly limit',
    (response) => send(response, 403, { message: 'API rate limit exceeded' }, inAnHour()),
    /rate limit.* for 30m/,
    1,
  ],
  ['a secondary limit', (response) => send(response, 429, {}, { 'retry-after': '90' }), /rate limit.* for 1m 30s/, 1],
  ['an expired token', (response) => send(response, 401, {}), /refuses the token/, 1],
  ['a deleted repository', (response) => send(response, 404, {}), /has been deleted/, 2],
  [
    'a server that is down',
    (response) => send(response, 503, { message: `no ${hub.token}` }),
    /HTTP 503 no \[masked\]$/,
    2,
  ],
  ['a cut connection', (response) => response.destroy(), /cannot be reached/, undefined],
  ['a login page', (response) => response.end('<html>'), /does not answer as a forge does/, 2],
  ['silence', () => true, /no answer in 200ms/, undefined],
])('%s is waited out', async (name, answer, message, requests) => {
  const [forge, before] = [forgeOf(name === 'silence' ? 200 : undefined), hub.used.requests];
  hub.interfere = (_, response) => answer(response);
  for (const _ of [1, 2]) {
    const error = await forge.comments(1).catch((thrown) => thrown);
    expect([error instanceof Away, error.message]).toEqual([true, expect.stringMatching(message)]);
  }
  // A forge that has said no is left alone.
  if (requests) expect(hub.used.requests - before).toBe(requests);
});

test('after a change that got no answer, heeler does not look again at once', async () => {
  const forge = forgeOf();
  hub.interfere = (_, response) => response.destroy();
  await expect(forge.comment(1, 'Hello')).rejects.toBeInstanceOf(Away);
  hub.interfere = () => false;
  await expect(forge.comments(1)).rejects.toThrow('cannot be reached');
});
