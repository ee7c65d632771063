import { existsSync, statSync } from 'node:fs';
import { digest, readPart } from '../system/files.ts';
import { type Secrets, secretsInFile } from './values.ts';

/** A larger file takes long to parse, and may be data, such as a dump of a database. */
const LARGE_BYTES = 1024 * 1024;
/** Parsing holds up the daemon, so only this much of a file is read. */
const MOST_BYTES = 16 * 1024 * 1024;
/** In a large file, a name with more values than `perName` is a column of data, and no setting. */
const MOST_SECRETS = { perName: 20, inAll: 200 };

/** What each large file held when it was last read, by its path. */
const largeFiles = new Map<string, { stamp: string; content: string; secrets: Secrets }>();

/** The secrets in a file of text. */
export function secretsAt(file: string): Secrets {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) return new Map();
    if (stats.size <= LARGE_BYTES) return secretsInFile(file, textOf(file, stats.size));
    return secretsInLargeFile(file, `${stats.ino} ${stats.size} ${stats.ctimeMs}`, Math.min(stats.size, MOST_BYTES));
  } catch {
    // What cannot be read here cannot be read by an agent either.
    return new Map();
  }
}

function secretsInLargeFile(file: string, stamp: string, bytes: number): Secrets {
  const known = largeFiles.get(file);
  if (known?.stamp === stamp) return known.secrets;
  const text = textOf(file, bytes);
  const content = digest(text);
  // Each worktree has a copy of it.
  const same = [...largeFiles.values()].find((other) => other.content === content);
  const secrets = same?.secrets ?? withoutData(secretsInFile(file, text));
  for (const path of largeFiles.keys()) if (!existsSync(path)) largeFiles.delete(path);
  largeFiles.set(file, { stamp, content, secrets });
  return secrets;
}

function withoutData(secrets: Secrets): Secrets {
  const counts = new Map<string, number>();
  for (const name of secrets.values()) counts.set(name, (counts.get(name) ?? 0) + 1);
  const settings = [...secrets].filter(([, name]) => (counts.get(name) ?? 0) <= MOST_SECRETS.perName);
  // A slice of a string would keep the whole file in memory.
  return structuredClone(new Map(settings.slice(0, MOST_SECRETS.inAll)));
}

/** Empty for a binary file. */
function textOf(file: string, bytes: number): string {
  const content = readPart(file, 0, bytes);
  return content.includes(0) ? '' : new TextDecoder().decode(content);
}
