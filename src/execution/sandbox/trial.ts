import { execute } from '../../platform/system/execute.ts';
import type { Environment } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';
import { bubblewrap, type Tools } from './bubblewrap.ts';
import { LANDLOCK, PRINT_VERSION } from './landlock.ts';

/** The tools that work on this machine, or why no run can be confined. */
export type Trial = { tools: Tools; fault?: undefined } | { tools?: undefined; fault: string };

const TIMEOUT_MS = 20_000;
/** The user may fix the machine while the daemon lives. */
const FAULT_KEPT_MS = 10_000;
/** It passes only if a write is really refused. Without a sandbox, anyone may write to /tmp. */
const PROBE = 'echo >/dev/null && ! (: >"/tmp/heeler-trial-$$" && command -p rm "/tmp/heeler-trial-$$") 2>/dev/null';

const trials = new Map<string, Promise<Trial>>();

export function trySandbox(env: Environment): Promise<Trial> {
  if (process.platform !== 'linux') return Promise.resolve({ fault: 'confinement needs Linux' });
  // A task's PATH may be short, and that must not switch confinement off.
  const path = { PATH: `${env.PATH ?? ''}:/usr/bin:/bin` };
  const [bwrap, perl] = [findProgram('bwrap', path), findProgram('perl', path)];
  if (!bwrap) return Promise.resolve({ fault: 'bubblewrap is not installed' });
  const key = `${bwrap} ${perl}`;
  const known = trials.get(key);
  if (known) return known;
  const trial = tryTools(bwrap, perl);
  trials.set(key, trial);
  const forget = (): boolean => trials.delete(key);
  trial.then(({ fault }) => fault && setTimeout(forget, FAULT_KEPT_MS).unref(), forget);
  return trial;
}

async function tryTools(bwrap: string, perl: string | null): Promise<Trial> {
  const version = perl ? Number((await run([perl, ...PRINT_VERSION])).stdout.toString()) : 0;
  if (perl && version >= LANDLOCK.writes) {
    const trial = await tryOut({ bwrap, landlock: { perl, version } });
    if (trial.tools) return trial;
  }
  return tryOut({ bwrap, landlock: null });
}

async function tryOut(tools: Tools): Promise<Trial> {
  const wrapper = bubblewrap(tools, {
    rules: [],
    oneMount: tools.landlock && '/',
    cwd: '/',
    extraFiles: {},
    links: {},
  });
  const { exit, stderr } = await run([...wrapper, '/bin/sh', '-c', PROBE]);
  if (exit === 0) return { tools };
  return { fault: `bubblewrap does not work here (${stderr.trim() || `exit status ${exit}`})` };
}

function run([program = '', ...args]: string[]): ReturnType<typeof execute> {
  return execute(program, args, { cwd: '/', env: {}, timeout: TIMEOUT_MS });
}
