import { clip, oneLine, tail } from '../../core/text/format.ts';
import type { Signal } from '../../core/watchdog/signal.ts';
import { auditedCommand } from '../../platform/audit/commands.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { type Mask, maskDeep } from '../../platform/system/secrets.ts';

/** Masks before truncating, so that no part of a secret remains. Makes paths relative to the workspace. */
export function cleanSignal(raw: Signal, mask: Mask, workspace: string): Signal {
  if (raw.type === 'thinking' || raw.type === 'used') return raw;
  const signal = maskDeep(raw, mask);
  const relative = (text: string): string => text.replaceAll(`${workspace}/`, '');
  switch (signal.type) {
    case 'called': {
      const { summary, edits, command } = signal.call;
      return {
        ...signal,
        call: {
          ...signal.call,
          summary: oneLine(relative(summary), 500),
          edits: edits && clip(relative(edits), 500),
          command: command && auditedCommand(command),
        },
      };
    }
    case 'returned':
      return { ...signal, text: clip(signal.text, 2_000) };
    case 'denied':
      return { ...signal, denial: { ...signal.denial, what: oneLine(signal.denial.what, 300) } };
    case 'retrying':
    case 'troubled':
      return { ...signal, trouble: { ...signal.trouble, evidence: tail(signal.trouble.evidence, 2_000) } };
    default:
      return signal;
  }
}

/** What a person reading the log wants to see of these signals. */
export function logEntries(source: string, signals: Signal[]): Omit<LogEntry, 'at'>[] {
  return signals.flatMap((signal) => {
    const entry = entryOf(signal);
    return entry?.text ? { source, ...entry } : [];
  });
}

function entryOf(signal: Signal): Pick<LogEntry, 'kind' | 'text'> | null {
  switch (signal.type) {
    case 'said':
      return { kind: 'said', text: signal.text };
    case 'printed':
    case 'complained':
      return { kind: 'output', text: signal.text };
    case 'called':
      return { kind: 'call', text: `${signal.call.tool} ${signal.call.summary}` };
    case 'returned':
      return { kind: 'result', text: signal.text };
    case 'denied':
      return { kind: 'fault', text: `denied ${signal.denial.what}` };
    case 'retrying':
    case 'troubled':
      return { kind: 'fault', text: signal.trouble.evidence };
    default:
      return null;
  }
}
