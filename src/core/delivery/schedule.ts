/** How often an open notice is repeated. Durations are in milliseconds. */
export interface Cadence {
  remind_after: number;
  max_reminders: number;
  digest_every: number;
}

export interface OpenNotice {
  seq: number;
  created_at: number;
}

/** The receiver: an ordinary channel, one for escalations, or an orchestrator, which gets no digest. */
export type Audience = 'ordinary' | 'escalation' | 'orchestrator';

export type Occasion = 'new' | 'reminder' | 'escalation' | 'digest';

/**
 * What one receiver has been sent. A notice is in round 0 when it is written, and one round further after each
 * `remind_after`. Notices are sent in order, so it is enough to store the last one sent in each round.
 */
export interface Postings {
  /** For each round, the last notice that was sent in it. */
  sent: number[];
  lastDigestAt: number;
  /** Nothing is sent before this time, because of the service's rate limit or a backoff. */
  notBefore: number;
  failures: number;
}

export interface Posting {
  occasion: Occasion;
  notices: OpenNotice[];
}

const GATHER_MS = 1_000;
const RETRY = { firstMs: 1_000, longestMs: 300_000 };

export function noPostings(): Postings {
  return { sent: [], lastDigestAt: 0, notBefore: 0, failures: 0 };
}

function roundsOf(audience: Audience, { max_reminders }: Cadence): number[] {
  return audience === 'escalation'
    ? [max_reminders + 1]
    : Array.from({ length: max_reminders + 1 }, (_, round) => round);
}

function timeOf(notice: OpenNotice, round: number, cadence: Cadence): number {
  return notice.created_at + round * cadence.remind_after;
}

/** What is due now or, if nothing is, when to look again. `open` is in the order of the notices' numbers. */
export function nextPosting(
  postings: Postings,
  open: OpenNotice[],
  audience: Audience,
  cadence: Cadence,
  now: number,
): Posting | { at: number } {
  const rounds = roundsOf(audience, cadence);
  const dueAt = (notice: OpenNotice): number => {
    const round = rounds.find((each) => notice.seq > (postings.sent[each] ?? 0));
    return round === undefined ? Infinity : timeOf(notice, round, cadence);
  };
  const staleAt = (notice: OpenNotice): number =>
    timeOf(notice, cadence.max_reminders + 1, cadence) + cadence.digest_every;
  const digestAt =
    open[0] && audience !== 'orchestrator'
      ? Math.max(staleAt(open[0]), postings.lastDigestAt + cadence.digest_every)
      : Infinity;
  // New notices go at once. Reminders wait a moment, so that those due together share one message.
  const sendAt = (notice: OpenNotice): number => dueAt(notice) + (dueAt(notice) > notice.created_at ? GATHER_MS : 0);
  const at = Math.max(
    postings.notBefore,
    open.reduce((soonest, notice) => Math.min(soonest, sendAt(notice)), digestAt + GATHER_MS),
  );
  if (at > now) return { at };

  const due = open.filter((notice) => dueAt(notice) <= now);
  if (due.length === 0) return { occasion: 'digest', notices: open.filter((notice) => staleAt(notice) <= now) };
  if (audience === 'escalation') return { occasion: 'escalation', notices: due };
  return { occasion: due.some(({ seq }) => seq > (postings.sent[0] ?? 0)) ? 'new' : 'reminder', notices: due };
}

/** `posting` holds the notices that were sent, which are the first of those that were due at `now`. */
export function afterSuccess(
  postings: Postings,
  posting: Posting,
  audience: Audience,
  cadence: Cadence,
  now: number,
): Postings {
  const after = { ...postings, sent: [...postings.sent], failures: 0 };
  if (posting.occasion === 'digest') return { ...after, lastDigestAt: now };
  // Mark every round that is due as sent, so that a receiver that was down gets one message and not one per round.
  for (const round of roundsOf(audience, cadence)) {
    const last = posting.notices.findLast((notice) => timeOf(notice, round, cadence) <= now);
    after.sent[round] = Math.max(after.sent[round] ?? 0, last?.seq ?? 0);
  }
  return after;
}

/** `retryAfter` is the delay that the service asked for, if any. */
export function afterFailure(postings: Postings, now: number, retryAfter = 0): Postings {
  const backoff = Math.min(RETRY.firstMs * 2 ** Math.min(postings.failures, 20), RETRY.longestMs);
  return { ...postings, failures: postings.failures + 1, notBefore: now + Math.max(backoff, retryAfter) };
}
