import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { ReadableStream, WritableStream } from 'node:stream/web';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { oneLine } from '../../../../core/text/format.ts';
import { parseJson } from '../../../../platform/system/text.ts';
import type { Plan } from '../protocol.ts';

/** Far more than any banner. */
const MOST_BYTES_BEFORE_A_MESSAGE = 256 * 1024;
const LAST_WORDS_MS = 200;

/** The agent's process, as a stream of messages. Other lines that it prints are passed on to standard error. */
export class Program {
  readonly stream: Stream;
  /** Resolves with its status, as a shell would give it, once what it printed has been read. */
  readonly exited: Promise<number>;
  /** Resolves if it prints much, and none of it is a message. */
  readonly flooded: Promise<void>;
  /** The last line that was no message. */
  lastWords = '';
  private hasSpoken = false;
  private readonly child: ChildProcessByStdio<Writable, Readable, Readable>;

  constructor({ command: [program = '', ...args], variables }: Plan) {
    const child = spawn(program, args, { env: { ...variables, ...process.env } });
    this.child = child;
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => this.passOn(text));
    this.exited = new Promise((resolve) => {
      child.on('error', ({ message }) => {
        this.passOn(`${message}\n`);
        resolve(127);
      });
      // Its children may hold its output open, so the end of that is not waited for.
      child.on('exit', (code, signal) =>
        setTimeout(resolve, LAST_WORDS_MS, code ?? 128 + constants.signals[signal ?? 'SIGKILL']),
      );
    });
    this.flooded = new Promise((resolve) => {
      let bytes = 0;
      child.stdout.on('data', (chunk: Buffer) => {
        if (!this.hasSpoken && bytes > MOST_BYTES_BEFORE_A_MESSAGE) resolve();
        bytes += chunk.length;
      });
    });
    this.stream = {
      readable: new ReadableStream<AnyMessage>({
        start: (queue) => void createInterface(child.stdout).on('line', (line) => this.take(line, queue)),
      }),
      writable: new WritableStream<AnyMessage>({
        write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
      }),
    };
  }

  /** An agent ends when its input does. */
  close(): void {
    this.child.stdin.end();
  }

  private take(line: string, queue: { enqueue(message: AnyMessage): void }): void {
    const message = line.trimStart().startsWith('{') ? parseJson<AnyMessage>(line.trim()) : null;
    if (message?.jsonrpc !== '2.0') {
      this.passOn(`${line}\n`);
      return;
    }
    this.hasSpoken = true;
    queue.enqueue(message);
  }

  private passOn(text: string): void {
    this.lastWords = oneLine(text.trim().slice(-200), 200) || this.lastWords;
    process.stderr.write(text);
  }
}
