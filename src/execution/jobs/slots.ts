import type { Trial } from '../../core/gate/trial.ts';

export interface SlotRequest {
  repository: string;
  alone: Trial['alone'];
}

function excludes(one: SlotRequest, other: SlotRequest): boolean {
  return one.alone === 'machine' || (one.alone === 'repository' && one.repository === other.repository);
}

/** Bounds how many checks run at a time, and lets one run alone. The bound may change while they run. */
export class CheckSlots {
  private readonly running = new Set<SlotRequest>();
  /** In the order of asking, each with the function that lets it start. */
  private readonly waiting = new Map<SlotRequest, () => void>();

  constructor(private readonly limit: () => number) {}

  /** Waits for a slot, unless `abort` fires or `atOnce` is set. Returns the function that gives it back. */
  take(request: SlotRequest, abort: AbortSignal, atOnce: boolean): Promise<() => void> {
    return new Promise((granted) => {
      const start = (): void => {
        abort.removeEventListener('abort', start);
        this.waiting.delete(request);
        this.running.add(request);
        granted(() => {
          this.running.delete(request);
          this.admit();
        });
      };
      this.waiting.set(request, start);
      abort.addEventListener('abort', start);
      if (atOnce || abort.aborted) start();
      this.admit();
    });
  }

  /** One that waits to run alone is not overtaken by those that it excludes. */
  private admit(): void {
    const ahead = [...this.running];
    for (const [request, start] of this.waiting) {
      if (this.running.size >= this.limit()) return;
      if (!ahead.some((other) => excludes(other, request) || excludes(request, other))) start();
      ahead.push(request);
    }
  }
}
