import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { type FinishedCall, type Observation, observeAll } from '../../core/watchdog/observation.ts';
import { isSignOfLife, type Signal } from '../../core/watchdog/signal.ts';
import { readIfPresent, readJson, writeJson } from '../../platform/system/files.ts';
import { PRIVATE_FILE } from '../../platform/system/home.ts';
import { Tail } from './tail.ts';

type Stream = 'out' | 'err';
const STREAMS: Stream[] = ['out', 'err'];

const MB = 1024 * 1024;
/** A raw output file is emptied when it grows past this. */
const RAW_LIMIT = 32 * MB;
/** Of plain text that is too much to read or to store, this much of the end is kept. */
const KEPT_OF_FLOOD = 2 * MB;
const LONGEST_LINE = { lines: 8 * MB, text: MB / 4 };
const EVENT_LINE = /^\{[^\n]*/gm;

export interface OutputReader {
  /** With "lines", `read` gets standard output one line at a time. Otherwise it gets many lines at once. */
  framing: 'lines' | 'text';
  read(text: string, stream: Stream): Signal[];
}

export interface OutputOptions {
  reader: OutputReader;
  /** Masks secrets in a signal and limits its size. */
  clean(signal: Signal): Signal;
  /** Gets each signal once, even across daemons. */
  record(signals: Signal[]): void;
  /** Gets the finished calls. A new daemon gives it the same ones again, in case they were never stored. */
  audit?(calls: FinishedCall[]): void;
  whilePaused(work: () => void): void;
}

/** Turns a run's raw output into an observation, in bounded memory and on bounded disk. */
export class RunOutput {
  readonly seen: Observation;
  private readonly tails: Record<Stream, Tail>;
  private readonly cursor: number;
  private readonly sizes = { out: 0, err: 0 };

  /** Reads again, without recording it, what an earlier daemon had read. */
  constructor(
    private readonly dir: string,
    blank: Observation,
    private readonly options: OutputOptions,
  ) {
    const longest = LONGEST_LINE[options.reader.framing];
    this.tails = { out: new Tail(join(dir, 'out'), longest), err: new Tail(join(dir, 'err'), LONGEST_LINE.text) };
    this.seen = readJson<Observation>(join(dir, 'seen.json')) ?? blank;
    const offsets = readIfPresent(join(dir, 'cursor'))?.trim().split(' ') ?? [];
    this.cursor = openSync(join(dir, 'cursor'), constants.O_WRONLY | constants.O_CREAT, PRIVATE_FILE.mode);
    // Allocate the cursor file now, so that a full disk cannot stop the reading later.
    if (offsets.length < STREAMS.length) this.saveCursor();
    for (const [index, stream] of STREAMS.entries()) {
      const end = Math.min(Number(offsets[index] ?? 0), this.tails[stream].size());
      while (this.readPiece(stream, end, true));
    }
  }

  /** Reads one piece of each stream. Says whether it showed life, and whether there may be more. */
  advance(hasExited = false): { alive: boolean; more: boolean } {
    let [alive, more] = [false, false];
    for (const stream of STREAMS) {
      const size = this.tails[stream].size();
      const signals = this.readPiece(stream, size, hasExited);
      // Progress dots have no newline, but still count as a sign of life.
      const isDots = !signals && size > this.sizes[stream] && this.options.reader.framing === 'text';
      this.sizes[stream] = size;
      alive ||= isDots || (signals?.some(isSignOfLife) ?? false);
      more ||= signals !== null;
      if (signals) this.options.record(signals);
      if (size > RAW_LIMIT) {
        this.options.whilePaused(() => this.reclaim());
        more = true;
      }
    }
    if (more) this.saveCursor();
    return { alive, more };
  }

  close(): void {
    for (const stream of STREAMS) this.tails[stream].close();
    closeSync(this.cursor);
  }

  private readPiece(stream: Stream, end: number, toTheEnd: boolean): Signal[] | null {
    const text = this.tails[stream].next(end, toTheEnd);
    if (text === null) return null;
    return this.readParts(stream, this.hasEvents(stream) ? text.split('\n').filter(Boolean) : [text]);
  }

  private hasEvents(stream: Stream): boolean {
    return stream === 'out' && this.options.reader.framing === 'lines';
  }

  private readParts(stream: Stream, parts: string[]): Signal[] {
    const { reader, clean } = this.options;
    const signals = parts.flatMap((part) => readSafely(reader, part, stream)).map(clean);
    const finished = observeAll(this.seen, signals);
    this.options.audit?.(finished);
    return signals;
  }

  /** Truncates both files together, so that the saved observation covers everything that was removed. */
  private reclaim(): void {
    for (const stream of STREAMS) {
      const tail = this.tails[stream];
      const isBehind = tail.size() - tail.offset > RAW_LIMIT / 2;
      if (isBehind) this.catchUp(stream);
      // A check's summary is at its end, and is read from the file. Events must not stay, or they would count twice.
      const keepsEnd = this.options.reader.framing === 'text' && tail.size() > RAW_LIMIT && !isBehind;
      tail.dropRead(keepsEnd ? KEPT_OF_FLOOD : 0);
      this.sizes[stream] = 0;
    }
    this.saveCursor();
    writeJson(join(this.dir, 'seen.json'), this.seen);
  }

  /** Skips plain text, but never an event, which may hold a result or a cost. */
  private catchUp(stream: Stream): void {
    const [tail, { record }] = [this.tails[stream], this.options];
    const end = tail.size();
    if (this.hasEvents(stream)) {
      for (let text = tail.next(end, false); text !== null; text = tail.next(end, false))
        record(this.readParts(stream, text.match(EVENT_LINE) ?? []));
      return;
    }
    const skipped = Math.round((end - tail.offset - KEPT_OF_FLOOD) / MB);
    record([{ type: 'printed', text: `[heeler skipped ${skipped} MB of output]\n` }]);
    tail.skipTo(end - KEPT_OF_FLOOD);
  }

  /** Written in place and at one width, which costs far less than a rename. */
  private saveCursor(): void {
    const text = STREAMS.map((stream) => this.tails[stream].offset)
      .join(' ')
      .padEnd(40);
    writeSync(this.cursor, text, 0);
  }
}

/** Whether the raw files of the run in that folder have been emptied, and so lack their start. */
export function hasLostOutput(dir: string): boolean {
  return readIfPresent(join(dir, 'seen.json')) !== null;
}

/** Agents change their formats often, so an event that the adapter cannot read is kept as plain output. */
function readSafely(reader: OutputReader, text: string, stream: Stream): Signal[] {
  try {
    return reader.read(text, stream);
  } catch {
    return [{ type: 'printed', text }];
  }
}
