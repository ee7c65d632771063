import { performance } from 'node:perf_hooks';

const LOOK_MS = 3_000;
const IDLE_UTILIZATION = 0.02;
/** The first collection frees the garbage. V8 gives the room back only at a later one, when little has been allocated. */
const COLLECT_AT_IDLE_LOOKS = [1, 3, 5];

/** V8 collects only while it allocates, so an idle daemon would keep the garbage of its last busy moment. */
export function freeMemoryWhenIdle(): void {
  let last = performance.eventLoopUtilization();
  let idleLooks = 0;
  setInterval(() => {
    idleLooks = performance.eventLoopUtilization(last).utilization < IDLE_UTILIZATION ? idleLooks + 1 : 0;
    if (COLLECT_AT_IDLE_LOOKS.includes(idleLooks)) globalThis.gc?.();
    last = performance.eventLoopUtilization();
  }, LOOK_MS);
}
