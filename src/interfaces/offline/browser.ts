import { spawn } from 'node:child_process';
import type { Environment } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';
import { workingDirectory } from '../../platform/system/working-directory.ts';

const OPENERS = process.platform === 'darwin' ? ['open'] : ['wslview', 'xdg-open'];

/** Returns what to tell the user if there is nothing to open it with. */
export function openInBrowser(url: string, env: Environment): string | null {
  const openers = env.BROWSER ? [env.BROWSER] : OPENERS;
  const program = openers.map((name) => findProgram(name, env, [workingDirectory()])).find(Boolean);
  if (!program) return `${openers.join(' or ')} was not found, so open the address yourself`;
  spawn(program, [url], { env, detached: true, stdio: 'ignore' }).unref();
  return null;
}
