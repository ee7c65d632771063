import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { LIMITS } from '../../../contract/limits.ts';
import { clip } from '../../../core/text/format.ts';
import { readPart } from '../../../platform/system/files.ts';
import { parseJson } from '../../../platform/system/text.ts';
import { orNull } from '../disk.ts';

const LARGEST = 1024 * 1024;
const TEXT_FIELDS = ['summary', 'question', 'reason', 'message'];
/** Finds the team in invalid JSON, which shell scripts often write, so that the team's checks still run. */
const TEAM_FIELD = /"team(?:_id)?"\s*:\s*"([^"\n]+)"/;
/** Included in each marker that heeler writes, so that it is not read back as a team's claim. */
export const SIGNATURE = { written_by: 'heeler' };

export interface Content {
  text: string;
  team: string | undefined;
  isOwn: boolean;
  /** It ends in the middle of a character or of JSON. */
  isCutShort: boolean;
}

/** Accepts any content: a marker counts even if its text is malformed. */
export function readContent(path: string, size: number): Content {
  const bytes = readPart(path, 0, Math.min(size, LARGEST));
  // Windows PowerShell's `>` writes UTF-16.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  const raw = new TextDecoder(encoding).decode(bytes).replaceAll('\r\n', '\n').trim();
  const isJson = raw.startsWith('{');
  const fields = (isJson && parseJson<Record<string, unknown>>(raw)) || null;
  const text = TEXT_FIELDS.map((name) => fields?.[name]).find(isText) ?? raw;
  return {
    text: clip(text.replaceAll('\0', ''), LIMITS.messageCharacters),
    team: fields ? teamIn(fields) : TEAM_FIELD.exec(raw)?.[1],
    isOwn: fields?.written_by === SIGNATURE.written_by,
    isCutShort:
      size <= LARGEST &&
      (isJson ? fields === null && !hasClosed(raw) : encoding === 'utf-8' && endsInsideCharacter(bytes)),
  };
}

/** True only for UTF-8 that is cut off at the end, not for text in another encoding. */
function endsInsideCharacter(bytes: Uint8Array): boolean {
  return (
    !isUtf8(bytes) && orNull(() => new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: true })) !== null
  );
}

function hasClosed(json: string): boolean {
  return json.endsWith('}') && json.split('{').length <= json.split('}').length;
}

export function teamIn(fields: Record<string, unknown> | null | undefined): string | undefined {
  return [fields?.team, fields?.team_id].find(isText)?.trim();
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value.trim() !== '';
}

/** The files in the directory that some process has open for writing, as `slow-command > ID.done` has. Linux only. */
export function beingWritten(dir: string): Set<string> {
  const prefix = `${realpathSync(dir)}/`;
  const names = new Set<string>();
  for (const pid of process.platform === 'linux' ? readdirSync('/proc').filter(Number) : []) {
    // A process may have gone, or be another user's.
    for (const descriptor of orNull(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const path = orNull(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
      if (!path?.startsWith(prefix)) continue;
      // The last octal digit of its flags is the mode, and 0 is for reading.
      const info = orNull(() => readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, 'utf8'));
      if (/^flags:\s*\d*[12]$/m.test(info ?? '')) names.add(path.slice(prefix.length));
    }
  }
  return names;
}
