import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { PRIVATE_FILE } from '../../platform/system/home.ts';

const NEWLINE = 0x0a;
const SLICE_BYTES = 256 * 1024;

/** Reads a file that another process appends to, in pieces that end at a line's end. */
export class Tail {
  /** How many bytes of the file have been returned. */
  offset = 0;
  private readonly descriptor: number;
  /** How far beyond `offset` it is known to hold no newline, so that a long line is searched once. */
  private searched = 0;
  /** The current line was too long and has been split, so the rest of it is returned in small parts. */
  private isCut = false;

  /** A line longer than `longestLine` is returned in parts. */
  constructor(
    path: string,
    private readonly longestLine: number,
    flags: 'a+' | 'r' = 'a+',
  ) {
    this.descriptor = openSync(path, flags, PRIVATE_FILE.mode);
  }

  size(): number {
    return fstatSync(this.descriptor).size;
  }

  /** The next whole lines before `end`, or null. With `toTheEnd`, a last line needs no newline. */
  next(end: number, toTheEnd: boolean): string | null {
    for (let from = this.offset + this.searched; from < end; from += SLICE_BYTES) {
      const slice = this.bytes(from, Math.min(end, from + SLICE_BYTES));
      const newline = slice.lastIndexOf(NEWLINE);
      if (newline !== -1) {
        this.isCut = false;
        return this.take(from + newline + 1);
      }
      this.searched += slice.length;
      if (this.searched >= (this.isCut ? SLICE_BYTES : this.longestLine)) {
        this.isCut = true;
        return this.take(this.offset + this.searched);
      }
    }
    return toTheEnd && end > this.offset ? this.take(end) : null;
  }

  skipTo(offset: number): void {
    this.offset = offset;
    this.searched = 0;
  }

  /** Removes the part of the file that has been read, except its last `kept` bytes. The writer must be suspended. */
  dropRead(kept = 0): void {
    const rest = this.bytes(this.offset - kept, this.size());
    ftruncateSync(this.descriptor);
    writeSync(this.descriptor, rest);
    this.skipTo(kept);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private take(end: number): string {
    const text = this.bytes(this.offset, end).toString();
    this.skipTo(end);
    return text;
  }

  private bytes(from: number, to: number): Buffer {
    const buffer = Buffer.allocUnsafe(to - from);
    return buffer.subarray(0, readSync(this.descriptor, buffer, 0, buffer.length, from));
  }
}
