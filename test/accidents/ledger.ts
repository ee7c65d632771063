export interface Line {
  file: string;
  writer: 'user' | 'agent' | 'check';
  /** The task in whose workspace, or on whose branch, it was written. Null for the user's own work. */
  task: string | null;
}

/** All that was done in one scenario. The audits compare the result with this. */
export class Ledger {
  /** By mark. A mark, such as `mark-7`, is the whole text of a line, and is written only once. */
  readonly lines = new Map<string, Line>();
  /** Lines that need not be kept, because an actor destroyed them. */
  readonly destroyed = new Set<string>();
  /** Lines from elsewhere that an actor made part of a task's own change. They may reach the target. */
  readonly adopted = new Set<string>();
  /** The name of a check and a tree on which it passed, with a space between. */
  readonly passed = new Set<string>();
  /** For each task, how often the target had moved when the user last said `heeler merge`. */
  readonly mergeOrders = new Map<string, number>();
  readonly acts: string[] = [];
  readonly faults: string[] = [];
  private marks = 0;

  newMark(): string {
    return `mark-${++this.marks}`;
  }

  fault(rule: 'lost work' | 'user disturbed' | 'wrong target', text: string): void {
    this.faults.push(`${rule}: ${text}`);
    this.acts.push(`FAULT ${rule}: ${text}`);
  }

  describe(mark: string): string {
    const { file, writer, task } = this.lines.get(mark) as Line;
    return `${mark} (${file}, by the ${writer}${task ? ` in ${task}` : ''})`;
  }
}
