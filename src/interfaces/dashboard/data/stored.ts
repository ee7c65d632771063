/** A map that outlasts a reload of this tab. What is too large for the browser's storage lasts until the reload. */
export class Stored<Value> {
  private readonly key: string;
  private readonly values: Map<string, Value>;

  constructor(name: string) {
    this.key = `heeler ${name}`;
    this.values = new Map(JSON.parse(sessionStorage.getItem(this.key) ?? '[]'));
  }

  get(name: string): Value | undefined {
    return this.values.get(name);
  }

  set(name: string, value: Value): void {
    this.values.set(name, value);
    this.save();
  }

  delete(name: string): void {
    this.values.delete(name);
    this.save();
  }

  private save(): void {
    try {
      sessionStorage.setItem(this.key, JSON.stringify([...this.values]));
    } catch {
      sessionStorage.removeItem(this.key);
    }
  }
}
