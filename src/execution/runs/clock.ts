const TICK_MS = 250;
/** A longer gap between two readings means that the machine slept or the daemon was frozen. */
const LONGEST_GAP_MS = 1_500;

/** A run's own time, which stands still during such gaps. It must be read at every tick. */
export class RunClock {
  /** When the last gap ended, or the clock was made. */
  since: number;
  private lastRead = Date.now();

  /** `onGap` is told how much time had passed when a gap came. */
  constructor(
    private elapsed: number,
    private readonly onGap: (elapsed: number) => void = () => {},
  ) {
    this.since = elapsed;
  }

  now(): number {
    const step = Date.now() - this.lastRead;
    this.lastRead += step;
    if (step >= 0 && step <= LONGEST_GAP_MS) this.elapsed += step;
    else {
      this.since = this.elapsed;
      this.onGap(this.elapsed);
    }
    return this.elapsed;
  }
}

/** With many runs, each is checked only at every second or third tick, which is still once a second. */
const SHIFTS = { runs: 100, most: 3 };

const listeners = new Set<(isItsTurn: boolean) => void>();
let timer: NodeJS.Timeout | undefined;
let ticks = 0;

/** One timer serves all runs, and only while there are any. Returns the function that stops the listening. */
export function onTick(listener: (isItsTurn: boolean) => void): () => void {
  if (listeners.size === 0) timer = setInterval(tick, TICK_MS);
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(timer);
  };
}

function tick(): void {
  const shifts = Math.min(Math.ceil(listeners.size / SHIFTS.runs), SHIFTS.most);
  let place = ticks++;
  for (const listener of listeners) listener(place++ % shifts === 0);
}
