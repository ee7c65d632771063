import { createReadStream } from 'node:fs';
import { SaxesParser } from 'saxes';
import type { Tally } from './tally.ts';

/** It rejects if the file is not well formed. */
export async function readJUnit(file: string, tally: Tally): Promise<void> {
  const parser = new SaxesParser();
  let test = { name: '', failure: null as string | null, isSkipped: false };
  parser.on('opentag', ({ name, attributes }) => {
    const title = [attributes.classname, attributes.name].filter(Boolean).join(' ');
    if (name === 'testcase') test = { name: title, failure: null, isSkipped: false };
    else if (name === 'failure' || name === 'error') test.failure = attributes.message ?? '';
    else if (name === 'skipped') test.isSkipped = true;
  });
  parser.on('closetag', ({ name }) => {
    if (name === 'testcase' && !test.isSkipped) tally.add(test.name, test.failure);
  });
  for await (const chunk of createReadStream(file, 'utf8')) parser.write(chunk);
  parser.close();
}
