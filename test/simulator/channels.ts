import {
  afterFailure,
  afterSuccess,
  nextPosting,
  noPostings,
  type Occasion,
  type Postings,
} from '../../src/core/delivery/schedule.ts';
import type { Notice } from '../../src/core/notice.ts';
import type { Random } from '../support/random.ts';
import { ensure } from './violation.ts';

const CADENCE = { remind_after: 300_000, max_reminders: 3, digest_every: 6 * 3_600_000 };

/** A channel that fails, takes only part of a message, and whose daemon crashes between sending and recording. */
export class SimulatedChannel {
  private postings: Postings = noPostings();
  private readonly received = new Map<number, { count: number; unrecorded: number }>();
  private lastDigestAt = -Infinity;

  constructor(
    private readonly random: Random,
    private readonly audience: 'ordinary' | 'escalation',
  ) {}

  /** Sends what is due. */
  pump(notices: Notice[], now: number, faulty: boolean): void {
    const open = notices.map(({ seq, createdAt }) => ({ seq, created_at: createdAt }));
    for (let messages = 0; ; messages++) {
      ensure(messages < 500, 6, 'a channel is sent messages without end');
      const next = nextPosting(this.postings, open, this.audience, CADENCE, now);
      if ('at' in next) return;
      if (faulty && this.random.chance(0.3)) {
        this.postings = afterFailure(this.postings, now, this.random.chance(0.2) ? 600_000 : 0);
        continue;
      }
      const sent = { ...next, notices: next.notices.slice(0, this.random.between(1, 8)) };
      const isRecorded = !faulty || this.random.chance(0.9);
      for (const notice of sent.notices) this.receive(notice, next.occasion, now, isRecorded);
      if (next.occasion === 'digest' && isRecorded) {
        ensure(now - this.lastDigestAt >= CADENCE.digest_every, 6, 'digests come too often');
        this.lastDigestAt = now;
      }
      if (isRecorded) this.postings = afterSuccess(this.postings, sent, this.audience, CADENCE, now);
    }
  }

  /** Once the faults are over and all the rounds have passed, every open notice must have come through. */
  checkAllArrived(open: Notice[], now: number): void {
    this.pump(open, now + CADENCE.digest_every, false);
    for (const { seq } of open)
      ensure(this.received.has(seq), 3, `notice ${seq} never reached the ${this.audience} channel`);
  }

  private receive(
    { seq, created_at }: { seq: number; created_at: number },
    occasion: Occasion,
    now: number,
    isRecorded: boolean,
  ): void {
    if (occasion === 'digest') return;
    const { count, unrecorded } = this.received.get(seq) ?? { count: 0, unrecorded: 0 };
    this.received.set(seq, { count: count + 1, unrecorded: unrecorded + (isRecorded ? 0 : 1) });
    const isEscalation = this.audience === 'escalation';
    ensure(
      count - unrecorded <= (isEscalation ? 0 : CADENCE.max_reminders),
      6,
      `notice ${seq} was sent ${count + 1} times`,
    );
    ensure(
      !isEscalation || now - created_at >= (CADENCE.max_reminders + 1) * CADENCE.remind_after,
      6,
      `notice ${seq} escalated early`,
    );
  }
}
