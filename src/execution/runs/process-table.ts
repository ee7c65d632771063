import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from 'node:fs';
import { BADGE } from '../../platform/system/badge.ts';
import { RUN_MARKER } from '../../platform/system/environment.ts';
import { execute } from '../../platform/system/execute.ts';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** It is bubblewrap, which only waits for the command inside. */
  isWrapper: boolean;
  /** With `pid`, this names one process, however pids are reused. */
  start: string;
  /** Seconds from boot to its start, where that is known. */
  born: number;
  cpuMs: number;
  /** Used by the children that it has waited for. */
  childCpuMs: number;
  commandLine(): string;
  hasInEnvironment(assignment: string): boolean;
  /** The run markers in its environment. The result is cached. */
  markers(): string[];
  /** The badge of the sandbox that it is in, if any. */
  badge(): Stats | null;
}

/** The processes that are alive. Zombies are not. */
export async function listProcesses(): Promise<ProcessEntry[]> {
  return process.platform === 'linux' ? fromProc(readdirSync('/proc')) : fromPs();
}

export async function findProcess(pid: number): Promise<ProcessEntry | undefined> {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  return (process.platform === 'linux' ? fromProc([String(pid)]) : await fromPs(pid))[0];
}

export async function isStillRunning({ pid, start }: Pick<ProcessEntry, 'pid' | 'start'>): Promise<boolean> {
  return (await findProcess(pid))?.start === start;
}

const MS_PER_TICK = 10;
const KERNEL_THREAD = 0x200000;
const statBuffer = Buffer.alloc(1024);

function fromProc(names: string[]): ProcessEntry[] {
  return names.flatMap((name) => {
    const stat = /^\d/.test(name) ? unlessGone(() => readStat(name)) : null;
    // The program's name comes first, in brackets, and may hold anything.
    const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
    const field = (index: number): number => Number(fields?.[index]);
    if (!fields || fields[0] === 'Z' || fields[0] === 'X' || field(6) & KERNEL_THREAD) return [];
    return {
      pid: Number(name),
      parent: field(1),
      group: field(2),
      isWrapper: stat?.startsWith(`${name} (bwrap) `) ?? false,
      badge: badgeOf(name),
      start: String(field(19)),
      born: (field(19) * MS_PER_TICK) / 1000,
      cpuMs: (field(11) + field(12)) * MS_PER_TICK,
      childCpuMs: (field(13) + field(14)) * MS_PER_TICK,
      commandLine: () => unlessGone(() => readFileSync(`/proc/${name}/cmdline`, 'utf8').replaceAll('\0', ' ')) ?? '',
      ...environmentFrom(() => unlessGone(() => readFileSync(`/proc/${name}/environ`, 'utf8')) ?? ''),
    };
  });
}

function badgeOf(pid: string): ProcessEntry['badge'] {
  let badge: Stats | null | undefined;
  return () => {
    if (badge === undefined)
      badge = unlessGone(() => statSync(`/proc/${pid}/root${BADGE}`, { throwIfNoEntry: false })) ?? null;
    return badge;
  };
}

const MARKER = new RegExp(`${RUN_MARKER}=([\\w-]+)`, 'g');

function environmentFrom(read: () => string): Pick<ProcessEntry, 'hasInEnvironment' | 'markers'> {
  let markers: string[] | undefined;
  return {
    hasInEnvironment: (assignment) => read().includes(assignment),
    markers: () => (markers ??= [...read().matchAll(MARKER)].map(([, marker = '']) => marker)),
  };
}

function readStat(pid: string): string {
  const file = openSync(`/proc/${pid}/stat`, 'r');
  try {
    return statBuffer.toString('latin1', 0, readSync(file, statBuffer));
  } finally {
    closeSync(file);
  }
}

/** Null if the process has ended or is another user's. Other errors are thrown, since it may still exist. */
function unlessGone<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}

const PS_LINE = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+([^Z\s]\S*)\s+([\d:.-]+)\s+((?:\S+\s+){4}\d{4})\s(.*)$/gm;

export async function fromPs(only?: number): Promise<ProcessEntry[]> {
  const withEnvironment = process.platform === 'darwin' ? '-axEww' : 'axeww';
  const args = [
    ...(only ? ['-p', String(only)] : [withEnvironment]),
    '-o',
    'pid=,ppid=,pgid=,state=,time=,lstart=,command=',
  ];
  const { exit, stdout, stderr } = await execute('/bin/ps', args, { cwd: '/', env: { LC_ALL: 'C' } });
  // Asked for one process that is not there, it exits 1 and says nothing.
  if (exit !== 0 && (!only || stderr)) throw new Error(`ps failed: ${stderr}`);
  return [...stdout.toString().matchAll(PS_LINE)].map(
    ([, pid, parent, group, , time = '', start = '', command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      isWrapper: false,
      badge: () => null,
      start,
      born: Infinity,
      cpuMs: time.split(':').reduce((seconds, part) => seconds * 60 + Number.parseFloat(part), 0) * 1000,
      childCpuMs: 0,
      commandLine: () => command,
      ...environmentFrom(() => command),
    }),
  );
}
