import { statSync } from 'node:fs';
import { join } from 'node:path';

declare const HEELER_VERSION: string;

export const version: string = HEELER_VERSION;
export const cliFile = join(__dirname, 'heeler.cjs');
const daemonFile = join(__dirname, 'daemon.js');

/** A small young generation keeps the idle daemon's memory low. */
export const daemonCommand = [process.execPath, '--max-semi-space-size=2', daemonFile];

export const moveCommand = [process.execPath, join(__dirname, 'move.js')];

/** The copy that was installed last wins, whatever its version, so upgrades and downgrades both take effect. */
export const installedAt = Math.floor(statSync(daemonFile).mtimeMs);
