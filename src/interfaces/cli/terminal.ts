import { stripVTControlCharacters } from 'node:util';
import { duration } from '../../core/text/format.ts';

/** Agents' and users' text must not be able to move the cursor, retitle the window or reorder a line. */
export function harmless(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export function print(text: string): void {
  if (text !== '') process.stdout.write(`${harmless(text)}\n`);
}

/** For all that is not the command's result, so that standard output stays fit to be piped. */
export function remark(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

export interface JsonOption {
  json?: boolean;
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Prints one JSON array as its items come. */
export class JsonArray {
  private isEmpty = true;

  /** Takes each item as JSON. */
  add(items: string[]): void {
    if (items.length === 0) return;
    process.stdout.write(`${this.isEmpty ? '[' : ','}\n${items.join(',\n')}`);
    this.isEmpty = false;
  }

  end(): void {
    process.stdout.write(this.isEmpty ? '[]\n' : '\n]\n');
  }
}

/** Resolves when the reader has taken all that was printed. Until then, Node keeps it in memory. */
export function flushed(): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write('', resolve));
}

/** Prints the value as JSON if that was asked for, and otherwise in words. */
export function present<Value>({ json }: JsonOption, value: Value, inWords: (value: Value) => string): void {
  if (json) printJson(value);
  else print(inWords(value));
}

/** Korean, Chinese and Japanese letters take two cells of a terminal. */
function widthOf(text: string): number {
  return text.normalize().replace(/[\u2e80-\u9fff\uac00-\ud7a3]/g, '  ').length;
}

/**
 * The last column is not padded, so it is the place for text of any width. A table that is printed in parts gives the
 * same `widths` each time, and they grow as needed.
 */
export function columns(rows: string[][], widths: number[] = []): string {
  for (const row of rows)
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  return rows
    .map((row) =>
      row
        .map((cell, column) =>
          column < row.length - 1 ? cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)) : cell,
        )
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function clockTime(time: string | number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

export function ago(time: string | number): string {
  return `${duration(Math.max(1_000, Date.now() - new Date(time).getTime()))} ago`;
}

export function comingTime(time: string): string {
  const left = Date.parse(time) - Date.now();
  const day = left >= 86_400_000 ? `${new Date(time).toDateString()} ` : '';
  return left > 0 ? `${day}${clockTime(time)} (in ${duration(left)})` : 'a trial attempt succeeds';
}
