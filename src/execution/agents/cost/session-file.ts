import { parseJson } from '../../../platform/system/text.ts';
import { Tail } from '../../runs/tail.ts';

const LONGEST_LINE = 16 * 1024 * 1024;

/** Follows the file of JSON lines in which a program records a conversation. */
export class SessionFile<Entry extends { timestamp?: string }> {
  private path: string | undefined;
  private offset = 0;

  /** Entries from before `since` belong to earlier runs, and lines that `wanted` does not match are not parsed. */
  constructor(
    private readonly find: (conversation: string) => string | undefined,
    private readonly since: number,
    private readonly wanted: RegExp,
  ) {}

  newEntries(conversation: string): Entry[] {
    this.path ??= this.find(conversation);
    if (!this.path) return [];
    const tail = new Tail(this.path, LONGEST_LINE, 'r');
    const lines: string[] = [];
    try {
      tail.skipTo(this.offset);
      const end = tail.size();
      for (let text = tail.next(end, false); text !== null; text = tail.next(end, false))
        lines.push(...text.split('\n').filter((line) => this.wanted.test(line)));
      this.offset = tail.offset;
    } finally {
      tail.close();
    }
    return lines
      .flatMap((line) => parseJson<Entry>(line) ?? [])
      .filter(({ timestamp = '' }) => Date.parse(timestamp) >= this.since);
  }
}
