import { setTimeout as sleep } from 'node:timers/promises';
import type { PgBoss } from 'pg-boss';
import { BadInput, messageOf, Refusal, required } from '../../core/errors.ts';

const POLL_MS = 10;
const KEPT_SECONDS = 300;

type Answer = { result: unknown } | { error: string; badInput: boolean };

/** Questions that only one host can answer, such as what is in its worktree. Each host has a pg-boss queue for them. */
export class HostRpc {
  constructor(private readonly boss: PgBoss) {}

  async open(host: string): Promise<void> {
    const lifetimes = { retentionSeconds: KEPT_SECONDS, deleteAfterSeconds: KEPT_SECONDS };
    await this.boss.createQueue(queueOf(host), { notify: true, retryLimit: 0, ...lifetimes });
  }

  async serve(host: string, answer: (question: never) => Promise<unknown>): Promise<void> {
    await this.boss.work<{ json: string }>(
      queueOf(host),
      { localConcurrency: 2, burstWhenBatchFull: true },
      async ([job]) =>
        asText(
          await answer(JSON.parse(job?.data.json ?? '') as never).then(
            (result): Answer => ({ result }),
            (error): Answer => ({ error: messageOf(error), badInput: error instanceof BadInput }),
          ),
        ),
    );
  }

  /** Undefined if the host has not answered in time. */
  async ask(host: string, question: object, timeoutMs: number): Promise<unknown> {
    const id = required(await this.boss.send(queueOf(host), asText(question)), "the question's id");
    try {
      for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(POLL_MS)) {
        const [job] = await this.boss.findJobs(queueOf(host), { id });
        if (job?.state !== 'completed') continue;
        const answer: Answer = JSON.parse((job.output as { json: string }).json);
        if ('result' in answer) return answer.result;
        throw answer.badInput ? new BadInput(answer.error) : new Refusal(answer.error);
      }
      return undefined;
    } finally {
      await this.boss.deleteJob(queueOf(host), id);
    }
  }
}

function queueOf(host: string): string {
  return `host.${host}`;
}

/** PostgreSQL's own JSON type refuses some text that a diff may hold. */
function asText(value: object): { json: string } {
  return { json: JSON.stringify(value) };
}
