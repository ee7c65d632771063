import { digestOutput } from '../../execution/gate/digest-output.ts';

/** How much is held at a time. */
const SLICE = 2 ** 20;
const TIME_STAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;
/** What follows this line of GitHub's is only the runner's tidying. */
const END_OF_STEPS = /^Post job cleanup\.\r?$/m;

/** The start of a log of any size, its first failures and its end. */
export async function tellingPart(chunks: AsyncIterable<string>): Promise<string> {
  let [digest, pending] = ['', ''];
  const take = (length: number): boolean => {
    const text = pending.slice(0, length).replace(TIME_STAMP, '');
    const end = text.search(END_OF_STEPS);
    digest = digestOutput(`${digest}\n${end === -1 ? text : text.slice(0, end)}`);
    pending = pending.slice(length);
    return end !== -1;
  };
  for await (const chunk of chunks) {
    pending += chunk;
    if (pending.length >= SLICE && take(pending.lastIndexOf('\n') + 1 || pending.length)) return digest;
  }
  take(pending.length);
  return digest;
}
