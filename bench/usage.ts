import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProcess, listProcesses } from '../src/execution/runs/process-table.ts';
import { execute } from '../src/platform/system/execute.ts';

/** In MB: resident now, resident at its peak, private, or with each shared page divided among its users. */
export function memoryOf(pid: number, measure: 'VmRSS' | 'VmHWM' | 'RssAnon' | 'Pss'): number {
  const text = readFileSync(`/proc/${pid}/${measure === 'Pss' ? 'smaps_rollup' : 'status'}`, 'utf8');
  return Number(new RegExp(`^${measure}:\\s+(\\d+)`, 'm').exec(text)?.[1]) / 1024;
}

export async function cpuMsOf(pid: number): Promise<number> {
  return (await findProcess(pid))?.cpuMs ?? Number.NaN;
}

/** Per cent of one core, over that time. */
export async function cpuShare(pid: number, ms: number): Promise<number> {
  const before = await cpuMsOf(pid);
  await sleep(ms);
  return (((await cpuMsOf(pid)) - before) / ms) * 100;
}

/** The process, and then all that descend from it. */
export async function treeOf(root: number): Promise<number[]> {
  const table = await listProcesses();
  const tree = [root];
  for (const member of tree) tree.push(...table.filter(({ parent }) => parent === member).map(({ pid }) => pid));
  return tree;
}

export async function megabytesOnDisk(dir: string): Promise<number> {
  const { stdout } = await execute('du', ['-sk', dir], { cwd: '/', env: process.env });
  return Number.parseInt(stdout.toString(), 10) / 1024;
}
