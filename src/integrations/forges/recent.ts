/** Remembers answers for a while, and no failures. */
export class Recent<Value> {
  /** Oldest first. */
  private readonly answers = new Map<string, { value: Promise<Value>; at: number }>();

  constructor(private readonly ms: number) {}

  get(key: string, ask: () => Promise<Value>): Promise<Value> {
    for (const [oldest, { at }] of this.answers)
      if (Date.now() - at > this.ms) this.answers.delete(oldest);
      else break;
    const known = this.answers.get(key);
    if (known) return known.value;
    const value = ask();
    this.answers.set(key, { value, at: Date.now() });
    value.catch(() => this.answers.delete(key));
    return value;
  }
}
