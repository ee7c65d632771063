import type { Death } from '../../src/core/death.ts';
import { type Limits, rule, type Vitals } from '../../src/core/watchdog/deadlines.ts';
import { newObservation, observe } from '../../src/core/watchdog/observation.ts';
import type { Random } from '../support/random.ts';
import { ensure } from './violation.ts';

const MINUTE = 60_000;
const SILENCE = { grace: 5 * MINUTE, stallAfter: 10 * MINUTE, toolTimeout: 45 * MINUTE };
const CAUSES = [
  'process_gone',
  'process_gone',
  'error_crash',
  'error_crash',
  'unknown',
  'context_limit',
  'usage_limit',
  'rate_limit',
  'network',
  'auth',
  'billing',
] as const;

export interface Life {
  ms: number;
  death: Death | null;
}

/** Plays one agent's life past the real watchdog, which must leave it alone until a limit and no longer. */
export function live(random: Random, faulty: boolean, now: number, timeout: number): Life {
  const limits: Limits = { silence: SILENCE, timeout };
  const seen = newObservation();
  const vitals: Vitals = { now: 0, since: 0, lastOutput: null, lastFileChange: null, lastCpu: null, claimed: null };
  const call = (fingerprint: string, waits = false) =>
    observe(seen, {
      type: 'called',
      call: { id: 'c', tool: 'Bash', summary: '', fingerprint, edits: null, command: null, waits },
    });
  const answer = () => observe(seen, { type: 'returned', id: 'c', ok: true, text: '', fingerprint: 'same' });
  const after = (ms: number): Life | null => {
    vitals.now += ms;
    const ruling = rule(seen, vitals, limits);
    return ruling && ruling.kind !== 'lingering' ? { ms: vitals.now, death: ruling.death } : null;
  };

  for (let beat = 0, beats = random.between(1, 4); beat < beats; beat++) {
    const kind = beat === 0 ? 'output' : random.pick(['output', 'file', 'cpu', 'tool', 'poll']);
    if (kind === 'tool' || kind === 'poll') {
      call(`call ${beat}`, kind === 'poll');
      vitals.lastOutput = vitals.now;
    }
    const allowed = beat === 0 ? SILENCE.grace : seen.open.length > 0 ? SILENCE.toolTimeout : SILENCE.stallAfter;
    const ended = after(random.between(1, allowed - 1));
    ensure(
      !ended || (ended.death?.cause === 'timeout' && vitals.now >= timeout),
      5,
      `a live agent was ended for ${ended?.death?.cause}`,
    );
    if (ended) return ended;
    answer();
    vitals[kind === 'file' ? 'lastFileChange' : kind === 'cpu' ? 'lastCpu' : 'lastOutput'] = vitals.now;
  }
  if (!faulty || random.chance(0.6)) return { ms: vitals.now, death: null };

  if (random.chance(0.25)) {
    const loops = random.chance(0.4);
    for (let repeat = 0; loops && repeat < 10; repeat++) {
      call('again');
      answer();
    }
    const ended = after(loops ? 1 : SILENCE.stallAfter);
    ensure(ended, 6, `an agent that ${loops ? 'loops' : 'stalls'} was not ended`);
    return ended;
  }
  const cause = random.pick(CAUSES);
  const resetAt =
    cause === 'usage_limit' && random.chance(0.7) ? now + vitals.now + random.between(-1, 300) * MINUTE : undefined;
  return {
    ms: vitals.now,
    death: {
      cause,
      evidence: 'simulated',
      resetAt,
      isDoubtful: (cause === 'network' || cause === 'auth') && random.chance(0.6),
      conversationLost: cause === 'error_crash' && random.chance(0.1),
    },
  };
}
