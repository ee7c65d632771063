import type { IncomingHttpHeaders } from 'node:http';
import pLimit from 'p-limit';
import { messageOf } from '../../core/errors.ts';
import { duration, oneLine } from '../../core/text/format.ts';
import { Away } from '../../execution/jobs/away.ts';
import { MASKED } from '../../platform/system/secrets.ts';
import { parseJson } from '../../platform/system/text.ts';
import { Refused } from './forge.ts';
import { type Answer, exchange, type Outgoing, open } from './transport.ts';

const LIMITS = { remembered: 8 * 2 ** 20, pages: 100, atOnce: 6, holdMs: 3_600_000 };
const LOG_TIMEOUTS = 6;

export interface ApiOptions {
  /** For messages: the repository's address. */
  name: string;
  /** The API's own address, to which paths are added. */
  root: string;
  headers?: Record<string, string>;
  /** `isRenewed` after the forge has refused the last one. */
  token(isRenewed: boolean): Promise<string>;
  /** How to give heeler a new token. */
  advice: string;
  timeoutMs?: number;
  sendChange?: typeof exchange;
}

/** A forge's HTTP API. It obeys limits, reads again only what has changed, and never lets the token out. */
export class Api {
  private readonly few = pLimit(LIMITS.atOnce);
  private readonly timeoutMs: number;
  /** By URL, the least recently used first. */
  private readonly remembered = new Map<string, Answer>();
  private rememberedLength = 0;
  /** Until then, nothing is sent with this token. */
  private hold = { token: '', until: 0, why: '' };
  private wasTokenRefused = false;

  constructor(private readonly options: ApiOptions) {
    this.timeoutMs = options.timeoutMs ?? 30_000;
  }

  async get<Value>(path: string): Promise<Value> {
    return this.valueOf(await this.call('GET', path));
  }

  /** Null if there is no such thing, or the token may not see it. */
  async find<Value>(path: string): Promise<Value | null> {
    const answer = await this.call('GET', path);
    return [403, 404, 405, 410].includes(answer.status) ? null : this.valueOf(answer);
  }

  async statusOf(path: string): Promise<number> {
    return (await this.call('GET', path)).status;
  }

  /** Reads page after page. `pick` keeps what is needed of each, so that no two whole pages are held at once. */
  async all<Page, Item>(path: string, pick: (page: Page) => Item[], isLast: IsLast<Page>): Promise<Item[]> {
    const items: Item[] = [];
    for (let number = 1; number <= LIMITS.pages; number++) {
      const answer = await this.call('GET', `${path}&page=${number}`);
      const page = this.valueOf<Page>(answer);
      items.push(...pick(page));
      if (isLast(page, items.length, answer.headers)) return items;
    }
    throw new Error(`${this.options.name} lists more than ${LIMITS.pages} pages for ${path.split('?')[0]}`);
  }

  /** For a question that is asked by POST. */
  async ask<Value>(path: string, body: object): Promise<Value> {
    return this.valueOf(await this.call('POST', path, body));
  }

  async change<Value>(method: string, path: string, body?: object): Promise<Value> {
    const answer = await this.call(method, path, body, true);
    if (answer.status >= 400 && answer.status < 500) throw new Refused(answer.status, complaintOf(answer));
    if (answer.status >= 300) throw this.failure(answer);
    return parseJson(answer.text) as Value;
  }

  /** For text of any size. Null if the forge does not give it. */
  async stream(path: string): Promise<AsyncIterable<string> | null> {
    const token = await this.token();
    const answer = await open({ ...this.outgoing('GET', path, token), timeoutMs: LOG_TIMEOUTS * this.timeoutMs });
    if (answer.statusCode === 200) return withoutToken(answer.setEncoding('utf8'), token);
    answer.destroy();
    return null;
  }

  /** Throws while the forge is to be left alone. */
  async token(): Promise<string> {
    const token = await this.options.token(this.wasTokenRefused).catch((error) => {
      throw new Away(messageOf(error));
    });
    if (token === this.hold.token && Date.now() < this.hold.until) throw new Away(this.hold.why);
    this.wasTokenRefused = false;
    return token;
  }

  /** Sends nothing for that long. */
  async holdOff(ms: number, why: string): Promise<never> {
    const token = await this.options.token(false);
    this.hold = { token, until: Date.now() + Math.min(ms, LIMITS.holdMs), why };
    throw new Away(why);
  }

  limitReached(ms: number): Promise<never> {
    return this.holdOff(ms, `the rate limit of ${this.options.name} has been reached, for ${duration(ms)}`);
  }

  private call(method: string, path: string, body?: object, isChange = false): Promise<Answer> {
    return this.few(async () => {
      const { name, advice } = this.options;
      const token = await this.token();
      const known = method === 'GET' ? this.remembered.get(path) : undefined;
      const headers: Record<string, string> = known ? { 'if-none-match': `${known.headers.etag}` } : {};
      const send = (isChange && this.options.sendChange) || exchange;
      const outcome = await send(this.outgoing(method, path, token, headers, body));
      if ('fault' in outcome) {
        const fault = `${name} cannot be reached: ${outcome.fault}`;
        // It may still be making the change, so a look now would not show that.
        if (isChange && outcome.mayHaveArrived) return this.holdOff(this.timeoutMs, fault);
        throw new Away(fault);
      }
      const answer = { ...outcome, text: outcome.text.replaceAll(token, MASKED) };
      if (answer.status === 401) {
        this.wasTokenRefused = true;
        return this.holdOff(this.timeoutMs, `${name} refuses the token, which may have expired. ${advice}`);
      }
      const wait = waitAskedFor(answer);
      if (wait !== null) return this.limitReached(wait);
      if (isChange && answer.status > 500) return this.holdOff(this.timeoutMs, this.failure(answer).message);
      return method === 'GET' ? this.remember(path, answer.status === 304 && known ? known : answer) : answer;
    });
  }

  private outgoing(method: string, path: string, token: string, more = {}, body?: object): Outgoing {
    const { root, headers } = this.options;
    return {
      url: path.startsWith('/') ? root + path : path,
      method,
      headers: { 'user-agent': 'heeler', ...(body && { 'content-type': 'application/json' }), ...headers, ...more },
      authorization: `Bearer ${token}`,
      body: body && JSON.stringify(body),
      timeoutMs: this.timeoutMs,
    };
  }

  private remember(path: string, answer: Answer): Answer {
    const forget = (key: string): void => {
      this.rememberedLength -= this.remembered.get(key)?.text.length ?? 0;
      this.remembered.delete(key);
    };
    forget(path);
    if (answer.status !== 200 || !answer.headers.etag) return answer;
    const { etag, link } = answer.headers;
    this.remembered.set(path, { ...answer, headers: { etag, link } });
    this.rememberedLength += answer.text.length;
    for (const oldest of this.remembered.keys())
      if (this.rememberedLength > LIMITS.remembered || this.remembered.size > 5_000) forget(oldest);
      else break;
    return answer;
  }

  private valueOf<Value>(answer: Answer): Value {
    if (answer.status !== 200) throw this.failure(answer);
    try {
      return JSON.parse(answer.text);
    } catch {
      throw new Away(`${this.options.name} does not answer as a forge does; see kind and url under [forge]`);
    }
  }

  private failure(answer: Answer): Away {
    const { name } = this.options;
    if (answer.status === 404) return new Away(`${name} has been deleted, or the token may no longer see it`);
    return new Away(`${name} answers ${complaintOf(answer)}`);
  }
}

/** `count` is the number of items so far. */
export type IsLast<Page> = (page: Page, count: number, headers: IncomingHttpHeaders) => boolean;

/** The token may lie across two chunks. */
async function* withoutToken(chunks: AsyncIterable<string>, token: string): AsyncIterable<string> {
  let rest = '';
  for await (const chunk of chunks) {
    const text = (rest + chunk).replaceAll(token, MASKED);
    rest = text.slice(-token.length);
    yield text.slice(0, -token.length);
  }
  yield rest;
}

function waitAskedFor({ status, headers, text }: Answer): number | null {
  const isSpent = headers['x-ratelimit-remaining'] === '0';
  const isLimit = status === 429 || (status === 403 && (isSpent || headers['retry-after'] || /rate limit/i.test(text)));
  if (!isLimit) return null;
  return Number(headers['retry-after']) * 1_000 || (isSpent && untilReset(headers)) || 60_000;
}

function untilReset(headers: IncomingHttpHeaders): number {
  // By the forge's own clock.
  const now = Date.parse(headers.date ?? '') || Date.now();
  return Math.max(1_000, Number(headers['x-ratelimit-reset']) * 1_000 - now);
}

function complaintOf({ status, text }: Answer): string {
  const body = parseJson<{ message?: string; errors?: ({ message?: string } | string)[] }>(text);
  const details = Array.isArray(body?.errors)
    ? body.errors.map((one) => (typeof one === 'string' ? one : one.message))
    : [];
  return `HTTP ${status} ${oneLine([body?.message, ...details].filter(Boolean).join(': '), 300)}`.trim();
}
