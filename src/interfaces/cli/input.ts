import { createReadStream } from 'node:fs';
import { tooLarge } from '../../contract/limits.ts';
import { BadInput, messageOf } from '../../core/errors.ts';
import { decodeText } from '../../platform/system/text.ts';

/** Reads a file, or standard input for `-`, and stops as soon as it is past the limit. */
export async function readInput(file: string, what: string, limitBytes: number): Promise<string> {
  const source = file === '-' ? 'standard input' : file;
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > limitBytes) break;
    }
  } catch (error) {
    throw new BadInput(`cannot read ${source}: ${messageOf(error)}`);
  }
  if (bytes > limitBytes) throw tooLarge(what, limitBytes);
  return decodeText(Buffer.concat(chunks), source);
}
