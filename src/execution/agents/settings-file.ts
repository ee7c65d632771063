import { readIfPresent } from '../../platform/system/files.ts';
import { parseJson } from '../../platform/system/text.ts';

const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*")|\/\/.*|\/\*[\s\S]*?\*\//g;

/** An agent program's JSON, which may have comments. One that is missing or faulty is empty: the program will say so. */
export function readSettings<Settings extends object>(file: string): Partial<Settings> {
  try {
    const text = (readIfPresent(file) ?? '').trim();
    return parseJson<Settings>(text) ?? parseJson<Settings>(text.replace(STRING_OR_COMMENT, '$1')) ?? {};
  } catch {
    return {};
  }
}
