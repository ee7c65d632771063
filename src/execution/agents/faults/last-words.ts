import type { Death } from '../../../core/death.ts';
import { classify } from './classify.ts';

/** Lines that may mention errors without being the program's own: test results, commits, logs and model text. */
const NOT_ITS_OWN =
  /^\s*([✓✔√]|(not )?ok\b|PASS|FAIL|test\b|Tests?:|\[\S+ [0-9a-f]{7,}\]|\d+ files? changed|[\d.]+ - |(I|We)(['’]\w+)? |(Done|Note|Added|Fixed|Updated|Implemented)\b|This (file|change|commit)\b)/;
/** How a program's error message begins, where it is mixed in with all else that the program prints. */
const OPENS_AS_ERROR =
  /^\W*((api )?\w*error\b|fatal|panic|failed to|you(['’]ve|['’]re| have| are)\b|your (organi|workspace|access|account|credit)|claude (ai )?usage|([\w-]+ ){0,2}limit reached|credit balance|usage (limit|credits)|quota|invalid api|not logged|stream disc|exceeded retry|no capacity|prompt is too|the input token|attempt \d|codex ran)/i;
const LAST_LINES = 15;

/** A bug in the program itself. Its message is not classified, since names in it could match by accident. */
const PROGRAMMING_ERROR =
  /^\s*(Type|Reference|Syntax|Range|Name|Key|Attribute|Import|ModuleNotFound|Index|Assertion|FileNotFound)Error\b(?!.*fetch failed)/;
const STACK_FRAME = /^\s+at .*:\d+|^\s*File ".*", line \d+|^Traceback/;
const EXCEPTION = /^[\w.]*(Error|Exception)\b/;
/** A path or a file's name, but not a command such as /login. */
const PATH = /(?<![^\s("'])(?!\/login\b)(?:[\w.~-]*\/[^\s"')]*|[\w-]+\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|sh)\b)/g;

export interface PlainOutput {
  stdout: string;
  stderr: string;
}

/** The fault named at the end of a plain program's output. `taskId` is removed, as it could match by accident. */
export function faultInOutput({ stdout, stderr }: PlainOutput, taskId = ''): Death | null {
  const printed = ownLines(stdout);
  const start = printed.findIndex((line) => OPENS_AS_ERROR.test(line));
  for (const lines of [ownLines(stderr), start === -1 ? [] : printed.slice(start)]) {
    const evidence = lines.join('\n');
    const words = evidence.replace(PATH, ' ').replace(/[\w-]+/g, (word) => (word === taskId ? ' ' : word));
    const cause = lines.some((line) => PROGRAMMING_ERROR.test(line)) ? null : classify(words);
    if (cause) return { cause, evidence };
  }
  return null;
}

/** Of a stack trace, which quotes source code, only the exceptions' messages count. */
function ownLines(output: string): string[] {
  const lines = output
    .trim()
    .split('\n')
    .slice(-LAST_LINES * 4)
    .map((line) => line.slice(0, 2_000));
  const hasTrace = lines.some((line) => STACK_FRAME.test(line)) && lines.some((line) => EXCEPTION.test(line));
  return lines.filter((line) => (hasTrace ? EXCEPTION.test(line) : !NOT_ITS_OWN.test(line))).slice(-LAST_LINES);
}
