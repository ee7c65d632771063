import pLimit from 'p-limit';

/** A bound on how many things run at a time, which may change while they run. */
export class Slots {
  private readonly queue = pLimit(1);

  constructor(private readonly limit: () => number) {}

  /** Waits for a slot, unless `abort` fires or `atOnce` is set. Returns the function that gives it back. */
  take(abort: AbortSignal, atOnce: boolean): Promise<() => void> {
    this.queue.concurrency = this.limit();
    return new Promise((granted) => {
      const held = new Promise<void>((release) => {
        const grant = (): void => granted(release);
        if (atOnce || abort.aborted) grant();
        abort.addEventListener('abort', grant, { once: true });
        void this.queue(() => {
          abort.removeEventListener('abort', grant);
          grant();
          return held;
        });
      });
    });
  }
}
