import { resolve } from 'node:path';
import type { Denial } from '../../core/task/checks.ts';
import type { Signal } from '../../core/watchdog/signal.ts';
import { permissionsLine } from '../agents/permissions.ts';
import type { OutputReader } from '../runs/output.ts';
import type { Access } from './access.ts';
import { adviceFor, refusalsIn } from './refusals.ts';

/** Adds, to what an agent's own reader finds, the writes that were refused outside its workspace. */
export class RefusalReader implements OutputReader {
  readonly framing: OutputReader['framing'];
  /** The open calls that edit a file which the run may not write. */
  private readonly edits = new Map<string, { what: string; path: string }>();
  /** The agent may report these too, with advice that is too wide. */
  private readonly named = new Set<string>();

  constructor(
    private readonly reader: OutputReader,
    private readonly access: Access,
    /** Known only once the run has started. */
    private readonly sandbox: () => 'heeler' | 'own' | null,
  ) {
    this.framing = reader.framing;
  }

  read(text: string, stream: 'out' | 'err'): Signal[] {
    return this.reader.read(text, stream).flatMap((signal) => {
      if (signal.type === 'denied') return this.named.has(signal.denial.what) ? [] : this.corrected(signal.denial);
      return [signal, ...this.refusalsOf(signal)];
    });
  }

  /** A confined agent may run any command already. */
  private corrected({ what, allow }: Denial): Signal {
    const isOwnRule = allow === permissionsLine('shell') && this.sandbox() === 'heeler';
    return {
      type: 'denied',
      denial: { what, allow: isOwnRule ? "change the agent's own rules, which forbid it" : allow },
    };
  }

  private refusalsOf(signal: Signal): Signal[] {
    if (signal.type === 'called' && signal.call.edits) {
      const { id, tool, summary, edits } = signal.call;
      const path = resolve(this.access.workspace, edits);
      if (!this.access.canWrite(path)) this.edits.set(id, { what: `${tool}: ${summary}`, path });
    }
    if (signal.type === 'returned') {
      const edit = this.edits.get(signal.id);
      this.edits.delete(signal.id);
      if (edit && signal.ok === false) {
        this.named.add(edit.what);
        return [{ type: 'denied', denial: { what: edit.what, allow: adviceFor(edit.path, this.access) } }];
      }
    }
    const isOutput = signal.type === 'returned' || signal.type === 'printed' || signal.type === 'complained';
    const denials = isOutput ? refusalsIn(signal.text, this.access) : [];
    return denials.length > 0 && this.sandbox() ? denials.map((denial) => ({ type: 'denied', denial })) : [];
  }
}
