import { statSync } from 'node:fs';
import { join } from 'node:path';
import { isOlder } from './versions.ts';

declare const HEELER_VERSION: string;

export const version: string = HEELER_VERSION;
export const cliFile = join(__dirname, 'heeler.cjs');
export const daemonFile = join(__dirname, 'daemon.js');
/** With this argument, that file only sends one request to a forge. */
export const SEND_ONLY = '--send';

/** A bounded young generation, and collections when it is idle, keep the daemon's memory low. */
export const daemonCommand = [process.execPath, '--max-semi-space-size=8', '--expose-gc', daemonFile];

export const bridgeFile = join(__dirname, 'acp-bridge.cjs');

export const moveCommand = [process.execPath, join(__dirname, 'move.js')];

export const installedAt = Math.floor(statSync(daemonFile).mtimeMs);

/** The copy that was installed last wins, unless it is an older version, which may be unable to read the database. */
export function isReplacedBy(other: { installedAt: number; version?: string }): boolean {
  return other.installedAt > installedAt && !isOlder(other.version ?? '0', version);
}
