import type { Waker } from '../../cokacdir/waker.ts';
import type { Channel, Destination } from '../channel.ts';

async function wakerOf(to: Destination): Promise<Waker> {
  return new (await import('../../cokacdir/waker.ts')).Waker(to);
}

/** Wakes an orchestrator that runs under cokacdir, by scheduling a run. */
export const cokacdir: Channel = {
  // A later notice joins the wake that waits, so there is little need to gather them.
  paceMs: () => 250,
  async send(to, message) {
    await (await wakerOf(to)).send(message);
    return message.notices.length;
  },
  revise: async (to) => (await wakerOf(to)).update(),
};
