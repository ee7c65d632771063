import type { TestFailure } from '../../../core/gate/trial.ts';
import { clip, oneLine } from '../../../core/text/format.ts';

export const MOST = { names: 200_000, failures: 10 };

/** Counts tests, and keeps a bounded number of their names. Skipped tests are not given to it. */
export class Tally {
  ran = 0;
  /** Node reports a file in which no test ran as one test. */
  emptyFiles = 0;
  readonly names: string[] = [];
  readonly failures: TestFailure[] = [];

  /** `failure` is the message of a test that has failed, which may be empty. */
  add(name: string, failure: string | null): void {
    // A slice would keep the whole output in memory.
    const short = Buffer.from(clip(name.trim(), 200)).toString();
    this.ran += 1;
    if (this.names.length < MOST.names) this.names.push(short);
    if (failure !== null && this.failures.length < MOST.failures)
      this.failures.push({ name: short, message: oneLine(failure, 300) });
  }
}
