import { compose, HOW_TO_ACT } from '../../../app/compose.ts';
import { FOR_ORCHESTRATOR } from '../../../execution/sessions/bootstrap-prompt.ts';
import { expandTilde } from '../../../platform/system/home.ts';
import type { Channel } from '../channel.ts';

/** cokacdir first posts the whole prompt to the chat, and drops the run if that is over 4,096 characters. */
const ROOM = { limit: 3_200, escapeMarkup: (text: string): string => text.replaceAll('\0', '') };

/** Wakes an orchestrator that runs under cokacdir, by scheduling a run whose prompt holds the notices. */
export const cokacdir: Channel = {
  // Each message starts an agent, and cokacdir's server polls only this often.
  paceMs: () => 5_000,
  async send({ command: [program = 'cokacdir', ...args] = [], bot, cwd, env }, message) {
    const { Scheduler } = await import('../../cokacdir/scheduler.ts');
    const { text, count } = compose(message, ROOM);
    const scheduler = new Scheduler([expandTilde(program), ...args], bot(), { cwd, env });
    await scheduler.runNow(`${text}\n\n${FOR_ORCHESTRATOR} ${HOW_TO_ACT}`);
    return count;
  },
};
