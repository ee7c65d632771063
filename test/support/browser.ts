import { type Browser, chromium } from 'playwright-core';
import { findProgram } from '../../src/platform/system/programs.ts';

export const CHROMIUM =
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name, process.env)).find(Boolean) ?? null;

export function launchBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('chromium is not on PATH');
  // No name resolves, so nothing leaves the machine.
  const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath: CHROMIUM, args });
}
