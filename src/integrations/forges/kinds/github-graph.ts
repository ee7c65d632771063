import type { ForgePlace } from '../../../core/forge/pull.ts';
import { oneLine } from '../../../core/text/format.ts';
import { Away } from '../../../execution/jobs/away.ts';
import type { Api } from '../api.ts';
import { Refused } from '../forge.ts';

/** A query costs one point however many it asks about, but GitHub gives up on a slow one. */
const BATCH = { size: 40, gatherMs: 30 };
const LIMIT_WAIT_MS = 300_000;

const PULL_FIELDS = `id state isDraft headRefOid baseRefName baseRefOid mergeable mergeStateStatus reviewDecision
  isInMergeQueue isMergeQueueEnabled updatedAt totalCommentsCount mergeCommit { oid } statusCheckRollup { state }`;

export interface GraphPull {
  id: string;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  isDraft: boolean;
  headRefOid: string;
  baseRefName: string;
  baseRefOid: string;
  mergeable: string;
  mergeStateStatus: string;
  reviewDecision: string | null;
  isInMergeQueue: boolean;
  isMergeQueueEnabled: boolean;
  updatedAt: string;
  totalCommentsCount: number | null;
  mergeCommit: { oid: string } | null;
  statusCheckRollup: { state: string } | null;
}

interface Reply<Data> {
  data?: Data | null;
  errors?: { type?: string; message: string }[];
}

type Pulls = Reply<{ repository: Record<string, GraphPull | null> | null }>;

/** GitHub's GraphQL API, for what its REST API cannot say, or not cheaply. */
export class Graph {
  private batch: { numbers: Set<number>; reply: Promise<Pulls> } | null = null;

  constructor(
    private readonly api: Api,
    private readonly place: ForgePlace,
    private readonly url: string,
  ) {}

  async login(): Promise<string> {
    const reply = await this.query<{ viewer: { login: string } }>('{ viewer { login } }');
    return this.expected(reply, reply.data?.viewer).login;
  }

  /** Those that are asked for in the same moment go in one query. */
  async pull(number: number): Promise<GraphPull> {
    if (!this.batch || this.batch.numbers.size === BATCH.size) {
      const numbers = new Set<number>();
      this.batch = { numbers, reply: this.gathered(numbers) };
    }
    this.batch.numbers.add(number);
    const reply = await this.batch.reply;
    return this.expected(reply, reply.data?.repository?.[`n${number}`]);
  }

  async lastEditOf(issue: number): Promise<string | null> {
    const reply = await this.inRepository<{ issue: { lastEditedAt: string | null } }>(
      `issue(number: ${issue}) { lastEditedAt }`,
    );
    return this.expected(reply, reply.data?.repository?.issue).lastEditedAt;
  }

  async enqueue(id: string, head: string): Promise<void> {
    const { errors } = await this.query(
      `mutation($id: ID!, $head: GitObjectID!) {
        enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
      }`,
      { id, head },
    );
    if (errors?.[0]) throw new Refused(422, oneLine(errors[0].message, 300));
  }

  private async gathered(numbers: Set<number>): Promise<Pulls> {
    await new Promise((resolve) => setTimeout(resolve, BATCH.gatherMs));
    if (this.batch?.numbers === numbers) this.batch = null;
    return this.inRepository([...numbers].map((n) => `n${n}: pullRequest(number: ${n}) { ${PULL_FIELDS} }`).join('\n'));
  }

  private inRepository<Data>(fields: string): Promise<Reply<{ repository: Data | null }>> {
    const [owner, name] = this.place.repo.split('/');
    const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${fields} } }`;
    return this.query(query, { owner, name });
  }

  private async query<Data>(query: string, variables = {}): Promise<Reply<Data>> {
    const reply = await this.api.ask<Reply<Data>>(this.url, { query, variables });
    if (reply.errors?.some(({ type }) => type?.startsWith('RATE_LIMIT'))) await this.api.limitReached(LIMIT_WAIT_MS);
    return reply;
  }

  private expected<Value>({ errors }: Reply<unknown>, value: Value | null | undefined): Value {
    if (value) return value;
    throw new Away(`${this.place.url}/${this.place.repo} answers: ${oneLine(errors?.[0]?.message ?? 'nothing', 300)}`);
  }
}
