import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { graphql } from 'graphql';
import { graphSchema, OpenApi } from './github-schemas.ts';
import { listen, send } from './mock-server.ts';

export const REPO = 'acme/app';
const ROOT = '/repos/{owner}/{repo}';
const IDENTITY = ['-c', 'user.name=GitHub', '-c', 'user.email=github@example.invalid'];

let openApi: OpenApi;

type Handler = (params: string[], body, query: URLSearchParams) => [status: number, value?: unknown];

/**
 * One repository of a GitHub Enterprise Server, over a real git repository. Each request and each reply is checked
 * against GitHub's own schemas; what does not fit them is collected in `faults`.
 */
export class FakeGitHub {
  url = '';
  token = 'fake-token-0123456789';
  readonly gitDir: string;
  readonly faults: string[] = [];
  /** What has counted against the two hourly allowances, and all requests. */
  readonly used = { rest: 0, graph: 0, requests: 0 };
  readonly permissions = { owner: 'admin', bot: 'write', writer: 'write' };
  readonly rules = { needsApproval: false, hasMergeQueue: false, mustBeCurrent: false };
  /** Issues and pull requests, by number less one. */
  readonly issues = [];
  readonly comments = [];
  readonly statuses = [];
  readonly runs = [];
  readonly checks = [];
  /** The `Authorization` headers that the server of the logs has been shown. */
  readonly shownToLogs: unknown[] = [];
  /** Answers in GitHub's place while it returns true. */
  interfere: (request: IncomingMessage, response: ServerResponse) => unknown = () => false;
  private serial = 1_000;
  private logsUrl = '';
  private readonly closers: (() => void)[] = [];

  constructor(dir: string) {
    this.gitDir = join(dir, `${REPO}.git`);
    mkdirSync(this.gitDir, { recursive: true });
    this.git('init', '--quiet', '--bare', '--initial-branch=main');
  }

  async start(): Promise<this> {
    openApi ??= new OpenApi();
    const serve = (request, response) =>
      this.answer(request, response).catch((error) => {
        this.faults.push(error.message);
        send(response, 500, { message: error.message });
      });
    const logs = createServer((request, response) => {
      this.shownToLogs.push(request.headers.authorization);
      Readable.from(this.checks.find(({ id }) => request.url === `/${id}`).log).pipe(response);
    });
    const servers = [await listen(createServer(serve), []), await listen(logs, [])];
    [this.url, this.logsUrl] = servers.map(({ url }) => url);
    this.closers.push(...servers.map(({ close }) => close));
    return this;
  }

  close(): void {
    for (const close of this.closers) close();
  }

  git(...args: string[]): string {
    return execFileSync('git', [...IDENTITY, ...args], { cwd: this.gitDir, encoding: 'utf8' }).trim();
  }

  get pulls() {
    return this.issues.filter(({ branch }) => branch);
  }

  /** Of an issue or, with a `branch`, a pull request. */
  open(author: string, fields: object) {
    const issue = {
      number: this.issues.length + 1,
      author,
      state: 'open',
      labels: [],
      events: [],
      from: REPO,
      ...fields,
    };
    this.issues.push(issue);
    return this.touch(issue.number);
  }

  touch(number: number, change = {}) {
    // Each change has a second of its own.
    return Object.assign(this.issues[number - 1], change, {
      updatedAt: new Date(1.8e12 + ++this.serial * 1_000).toISOString(),
    });
  }

  /** `more` makes it a review (`state`) or a comment on a line (`path`). */
  say(author: string, number: number, body: string, more = {}) {
    const comment = { id: ++this.serial, number, author, body, at: this.touch(number).updatedAt, ...more };
    this.comments.push(comment);
    return comment;
  }

  setStatus(sha: string, context: string, state: string, description = ''): void {
    this.statuses.push({ id: ++this.serial, sha, context, state, description });
  }

  /** A run of a workflow with one job. Without a conclusion, it is still going. */
  run(sha: string, conclusion: string | null, log: Iterable<string> = [], again?) {
    const run = again ?? { id: ++this.serial, sha, attempt: 1 };
    if (!again) this.runs.push(run);
    this.checks.push({ id: ++this.serial, run: Object.assign(run, { conclusion }), conclusion, log });
    return run;
  }

  merge(number: number, message = 'Merged'): string {
    const { branch, base } = this.issues[number - 1];
    const commit = this.git(
      'commit-tree',
      this.git('merge-tree', '--write-tree', base, branch),
      '-p',
      base,
      '-m',
      message,
    );
    this.git('update-ref', `refs/heads/${base}`, commit);
    this.touch(number, { state: 'closed', mergedAs: commit, lastHead: this.git('rev-parse', branch) });
    return commit;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const sent = await text(request);
    this.used.requests += 1;
    if (await this.interfere(request, response)) return;
    if (request.headers.authorization !== `Bearer ${this.token}`)
      return send(response, 401, { message: 'Bad credentials' });
    if (!request.headers['user-agent']) throw new Error('GitHub refuses a request without a user agent');
    const [{ pathname, searchParams }, body] = [new URL(request.url, this.url), sent ? JSON.parse(sent) : undefined];
    if (pathname === '/api/graphql') return send(response, 200, await this.query(body));

    for (const [route, handler] of Object.entries(this.routes)) {
      const [method, path = ''] = route.split(' ');
      const match = new RegExp(`^/api/v3/repos/${REPO}${path.replace(/\{\w+\}/g, '([^/]+)')}$`).exec(pathname);
      if (method !== request.method || !match) continue;
      openApi.checkRequest(method, ROOT + path, searchParams, body);
      const [status, value] = handler(match.slice(1).map(decodeURIComponent), body, searchParams);
      const etag = `"${createHash('sha1')
        .update(JSON.stringify([status, value]))
        .digest('hex')}"`;
      if (request.headers['if-none-match'] === etag) return response.writeHead(304, { etag }).end();
      this.used.rest += 1;
      const whole = openApi.reply(method, ROOT + path, status, status === 302 ? undefined : value);
      return status === 302
        ? response.writeHead(302, { location: `${value}` }).end()
        : send(response, status, whole ?? {}, { etag });
    }
    throw new Error(`the fake has no ${request.method} ${pathname}`);
  }

  private readonly routes: Record<string, Handler> = {
    GET: () => [200, { permissions: { admin: false, push: this.permissions.bot === 'write', pull: true } }],
    'GET /collaborators/{username}/permission': ([login]) => [200, { permission: this.permissions[login] ?? 'read' }],
    'GET /pulls': (_, __, query) => {
      const found = this.pulls.filter(({ from, branch }) => `${from.split('/')[0]}:${branch}` === query.get('head'));
      return [200, paged(found, query).map((pull) => this.pullView(pull))];
    },
    'POST /pulls': (_, { head, base, title, body }) => {
      const branch = head.split(':').at(-1);
      const isDouble = this.pulls.some((one) => one.state === 'open' && one.from === REPO && one.branch === branch);
      if (isDouble)
        return [
          422,
          { message: 'Validation Failed', errors: [{ code: 'custom', message: 'A pull request already exists' }] },
        ];
      return [201, this.pullView(this.open('bot', { branch, base, title, body }))];
    },
    'GET /pulls/{pull_number}': ([n]) => [200, this.pullView(this.issues[+n - 1])],
    'PATCH /pulls/{pull_number}': ([n], change) => [200, this.pullView(this.touch(+n, change))],
    'PUT /pulls/{pull_number}/merge': ([n], { sha, commit_title, commit_message }) =>
      sha === this.git('rev-parse', this.issues[+n - 1].branch)
        ? [200, { merged: true, sha: this.merge(+n, `${commit_title}\n\n${commit_message}`) }]
        : [409, { message: 'Head branch was modified' }],
    'GET /pulls/{pull_number}/reviews': ([n], _, query) => [
      200,
      this.said(n, query, ({ state }) => state).map(({ at, state, ...one }) => ({
        ...commentView(one),
        state,
        submitted_at: at,
      })),
    ],
    'GET /pulls/{pull_number}/comments': ([n], _, query) => [
      200,
      this.said(n, query, ({ path }) => path).map(lineView),
    ],
    'POST /pulls/{pull_number}/comments/{comment_id}/replies': ([n, id], { body }) => {
      const first = this.comments.find((one) => one.id === +id && one.path && !one.replyTo);
      return first
        ? [201, lineView(this.say('bot', +n, body, { path: first.path, line: first.line, replyTo: first.id }))]
        : [404, {}];
    },
    'GET /issues': (_, __, query) => {
      const found = this.issues.filter(({ state, labels }) => state === 'open' && labels.includes(query.get('labels')));
      return [200, paged(found, query).map((issue) => this.issueView(issue))];
    },
    'GET /issues/{issue_number}': ([n]) =>
      this.issues[+n - 1] ? [200, this.issueView(this.issues[+n - 1])] : [404, {}],
    'GET /issues/{issue_number}/events': ([n], _, query) => [200, paged(this.issues[+n - 1].events, query)],
    'GET /issues/{issue_number}/comments': ([n], _, query) => [
      200,
      this.said(n, query, ({ path, state }) => !path && !state).map(commentView),
    ],
    'POST /issues/{issue_number}/comments': ([n], { body }) => [201, commentView(this.say('bot', +n, body))],
    'PATCH /issues/comments/{comment_id}': ([id], change) => [
      200,
      commentView(
        Object.assign(
          this.comments.find((one) => one.id === +id),
          change,
        ),
      ),
    ],
    'GET /commits/{ref}/status': ([sha], _, query) => {
      const statuses = paged(this.statusesOf(sha), query).map(({ sha: _sha, ...status }) => status);
      return [200, { state: 'pending', statuses }];
    },
    'GET /commits/{ref}/check-runs': ([sha], _, query) => {
      const views = paged(this.checksOf(sha), query).map(({ id, run, conclusion }) => ({
        id,
        name: 'test',
        ...progress(conclusion),
        check_suite: { id: run.id },
      }));
      return [200, { check_runs: views }];
    },
    'GET /actions/runs': (_, __, query) => {
      const runs = paged(
        this.runs.filter(({ sha }) => sha === query.get('head_sha')),
        query,
      );
      const views = runs.map(({ id, attempt, conclusion }) => ({
        id,
        name: 'CI',
        workflow_id: 1,
        check_suite_id: id,
        event: 'pull_request',
        run_attempt: attempt,
        ...progress(conclusion),
      }));
      return [200, { workflow_runs: views }];
    },
    'POST /actions/runs/{run_id}/rerun-failed-jobs': ([id]) => {
      const run = this.runs.find((one) => one.id === +id);
      run.attempt += 1;
      this.run(run.sha, null, [], run);
      return [201, {}];
    },
    'GET /actions/jobs/{job_id}/logs': ([id]) => [302, `${this.logsUrl}/${id}`],
  };

  private said(number: string, query: URLSearchParams, isWanted: (comment) => unknown) {
    return paged(
      this.comments.filter((one) => one.number === +number && isWanted(one)),
      query,
    );
  }

  private statusesOf(sha: string) {
    return [...new Map(this.statuses.filter((one) => one.sha === sha).map((one) => [one.context, one])).values()];
  }

  /** The latest attempt of each run. Runs that have been replaced stay. */
  private checksOf(sha: string) {
    return [...new Map(this.checks.filter(({ run }) => run.sha === sha).map((one) => [one.run.id, one])).values()];
  }

  private issueView({ number, title, body, author, state, labels, updatedAt, branch }) {
    const html_url = `${this.url}/${REPO}/issues/${number}`;
    const view = { number, title, body, state, html_url, user: { login: author }, updated_at: updatedAt };
    return { ...view, labels: labels.map((name) => ({ name })), pull_request: branch && {} };
  }

  private pullView({ number, state, title, body, base, branch, from }) {
    const head = { ref: branch, label: `${from.split('/')[0]}:${branch}`, repo: { full_name: from } };
    return { number, state, title, body, html_url: `${this.url}/${REPO}/pull/${number}`, base: { ref: base }, head };
  }

  private async query({ query, variables }) {
    this.used.graph += 1;
    const refs = this.git('for-each-ref', '--format=%(refname:short) %(objectname)', 'refs/heads').split('\n');
    const tips = Object.fromEntries(refs.map((line) => line.split(' ')));
    const rootValue = {
      viewer: { login: 'bot' },
      repository: {
        pullRequest: ({ number }) => this.graphPull(this.issues[number - 1], tips),
        issue: ({ number }) => ({ lastEditedAt: this.issues[number - 1].editedAt }),
      },
      enqueuePullRequest: ({ input }) => this.touch(+input.pullRequestId, { isQueued: true }),
    };
    const result = await graphql({ schema: graphSchema(), source: query, rootValue, variableValues: variables });
    if (result.errors) throw new Error(result.errors[0].message);
    return result;
  }

  private graphPull(pull, tips: Record<string, string>) {
    const [head, base] = [pull.lastHead ?? tips[pull.branch], tips[pull.base]];
    // Deleting its branch closes it.
    if (!head) pull.state = 'closed';
    if (head && pull.judged?.between !== head + base) {
      const fails = (...args: string[]) => spawnSync('git', args, { cwd: this.gitDir }).status === 1;
      const isBehind = fails('merge-base', '--is-ancestor', base, head);
      pull.judged = {
        between: head + base,
        isBehind,
        conflicts: isBehind && fails('merge-tree', '--write-tree', base, head),
      };
    }
    const isApproved = this.comments.some(({ number, state }) => number === pull.number && state === 'APPROVED');
    const results = [
      ...this.statusesOf(head).map(({ state }) => state),
      ...this.checksOf(head).map(({ conclusion }) => conclusion ?? 'pending'),
    ];
    const rollup = ['failure', 'pending', 'success'].find((state) => results.includes(state));
    const isBlocked = this.rules.needsApproval && !isApproved;
    return {
      id: pull.number,
      state: pull.mergedAs ? 'MERGED' : pull.state.toUpperCase(),
      isDraft: false,
      headRefOid: head ?? '0'.repeat(40),
      baseRefName: pull.base,
      baseRefOid: base,
      mergeable: pull.judged?.conflicts ? 'CONFLICTING' : 'MERGEABLE',
      mergeStateStatus: this.rules.mustBeCurrent && pull.judged?.isBehind ? 'BEHIND' : isBlocked ? 'BLOCKED' : 'CLEAN',
      reviewDecision: this.rules.needsApproval ? (isApproved ? 'APPROVED' : 'REVIEW_REQUIRED') : null,
      isInMergeQueue: pull.isQueued ?? false,
      isMergeQueueEnabled: this.rules.hasMergeQueue,
      updatedAt: pull.updatedAt,
      totalCommentsCount: this.comments.filter(({ number }) => number === pull.number).length,
      mergeCommit: pull.mergedAs && { oid: pull.mergedAs },
      statusCheckRollup: rollup && { state: rollup.toUpperCase() },
    };
  }
}

function paged(items, query: URLSearchParams) {
  const [size, page] = [Math.min(Number(query.get('per_page') ?? 30), 100), Number(query.get('page') ?? 1)];
  return items.slice((page - 1) * size, page * size);
}

function progress(conclusion: string | null) {
  return { status: conclusion ? 'completed' : 'in_progress', conclusion };
}

function commentView({ id, author, body, at }) {
  return { id, body, user: { login: author }, ...(at && { created_at: at }) };
}

function lineView(comment) {
  const { path, line, replyTo, review } = comment;
  return { ...commentView(comment), path, line, in_reply_to_id: replyTo, pull_request_review_id: review ?? 1 };
}
