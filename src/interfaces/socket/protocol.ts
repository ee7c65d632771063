import type { Socket } from 'node:net';
import type { Environment } from '../../platform/system/home.ts';

/** One line of JSON. Plain `node:net` loads far sooner than `node:http` or `fetch`. */
export interface Request {
  method: string;
  params: unknown;
  /** The same when a request is sent again, so that it takes effect once. */
  key: string;
  cwd: string;
  env: Environment;
  /** Of the caller's copy of heeler. */
  installedAt: number;
  version?: string;
  /** Shows that the caller is not confined. */
  socketKey?: string;
  /** The attempt that a confined caller belongs to. */
  worker?: string;
}

/** Any number of items, and then one of the others. */
export type Reply = { item: unknown } | { result: unknown } | { error: string; badInput: boolean } | { stopped: true };

export function onLines(socket: Socket, listener: (line: string) => void): void {
  let unfinished = '';
  socket.setEncoding('utf8').on('data', (chunk: string) => {
    const [first = '', ...later] = chunk.split('\n');
    const lines = [unfinished + first, ...later];
    unfinished = lines.pop() ?? '';
    for (const line of lines) listener(line);
  });
}
