import { BadInput } from './errors.ts';

const MAX_LENGTH = 80;
const ATTEMPT_SUFFIX = /\.(\d{1,9})$/;
/** Safe as a file name, a branch name and a command's argument. */
const SAFE = /^[A-Za-z0-9][\w-]*(\.[\w-]+)*$/;

export interface IdParts {
  task: string;
  attempt: number | null;
}

/** Reads `task-17` and `task-17.5` alike. */
export function splitId(id: string): IdParts {
  const suffix = ATTEMPT_SUFFIX.exec(id);
  return suffix ? { task: id.slice(0, suffix.index), attempt: Number(suffix[1]) } : { task: id, attempt: null };
}

export function attemptId(task: string, attempt: number): string {
  return `${task}.${attempt}`;
}

/** What logs and pages call the review of an attempt. */
export function reviewName(attempt: string): string {
  return `review of ${attempt}`;
}

/** The attempt's id or, for a reviewer's run, the name of its review. */
export function runName(task: string, { role, number }: { role: 'worker' | 'reviewer'; number: number }): string {
  return role === 'reviewer' ? reviewName(attemptId(task, number)) : attemptId(task, number);
}

export function branchOf(task: string): string {
  return `heeler/${task}`;
}

export function madeUpId(hexDigest: string): string {
  return `t-${hexDigest.slice(0, 10)}`;
}

export function isMadeUp(id: string): boolean {
  return /^t-[0-9a-f]{10}$/.test(id);
}

export function noticeId(seq: number): string {
  return `n-${seq}`;
}

export function noticeSeq(id: string): number | null {
  return /^n-\d{1,9}$/.test(id) ? Number(id.slice(2)) : null;
}

/** Checks an id that a user chose. */
export function parseOutsideId(id: string): IdParts {
  const parts = splitId(id);
  const fault = faultOf(parts);
  if (fault) throw new BadInput(`the id ${JSON.stringify(id.slice(0, 100))} ${fault}`);
  return parts;
}

function faultOf({ task, attempt }: IdParts): string | null {
  if (task.length > MAX_LENGTH) return `is too long: the limit is ${MAX_LENGTH} characters`;
  if (task.endsWith('.lock')) return 'ends in ".lock", which no branch name may';
  if (!SAFE.test(task)) {
    return 'is not safe as a path and a branch name: use ASCII letters, digits, "-" and "_", and start with a letter or digit';
  }
  if (attempt === 0) return 'names attempt 0, but attempts count from 1';
  if (ATTEMPT_SUFFIX.test(task)) return 'ends in two attempt numbers: use TASK or TASK.NUMBER';
  if (isMadeUp(task.toLowerCase()) || noticeSeq(task) !== null)
    return 'has the form of an id that heeler makes up: choose another';
  return null;
}
