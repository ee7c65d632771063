import { type Death, isOutage } from '../../../core/death.ts';
import { lastLineOf } from '../../../platform/system/text.ts';
import { classify } from './classify.ts';

/** Lines that may mention errors without being the program's own: test results, commits, logs and model text. */
const NOT_ITS_OWN =
  /^\s*([✓✔√]|(not )?ok\b|PASS|FAIL|test\b|Tests?:|\[\S+ [0-9a-f]{7,}\]|\d+ files? changed|[\d.]+ - |(I|We)(['’]\w+)? |(Done|Note|Added|Fixed|Updated|Implemented)\b|This (file|change|commit)\b)/;
/** How a program's error message begins, where it is mixed in with all else that the program prints. */
const OPENS_AS_ERROR =
  /^\W*((api )?\w*error\b|fatal|panic|failed to|you(['’]ve|['’]re| have| are)\b|your (organi|workspace|access|account|credit)|claude (ai )?usage|([\w-]+ ){0,2}limit reached|credit balance|usage (limit|credits)|quota|invalid api|not logged|stream disc|exceeded retry|no capacity|prompt is too|the input token|attempt \d|codex ran|please set an auth|to use codex)/i;
/** The narrower set that is believed of a program that exits 0, whose last line is most often its summary. */
const OPENS_AS_FAILURE =
  /^\W*(((api )?\w*error|fatal) ?[:\]]|you(['’]ve (hit|reached)|['’]re out of)|claude (ai )?usage limit|([\w-]+ ){0,2}limit reached|credit balance|invalid api key|not logged in)/i;
export const RETRY_NOTICE = /\b(retrying|reconnecting)\b/i;
const LAST_LINES = 15;

/** Without one of these, an error may come from any service that the task uses. */
const ABOUT_A_MODEL =
  /anthropic|openai|claude|codex|gemini|model|\bapi\b|login|(log|sign)(g?ed)? ?in|usage|limit|quota|credit|overloaded|한도|제한/i;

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
    if (cause) return { cause, evidence, ...(isOutage(cause) && !ABOUT_A_MODEL.test(words) && { isDoubtful: true }) };
  }
  return null;
}

/** Many programs and wrappers exit 0 after the model service has turned them away. Only their last line shows it. */
export function faultDespiteSuccess({ stdout, stderr }: PlainOutput, taskId: string): Death | null {
  const faultIn = (output: string): Death | null => {
    const line = lastLineOf(output.trim());
    const isFinal = OPENS_AS_FAILURE.test(line) && !RETRY_NOTICE.test(line);
    const fault = isFinal ? faultInOutput({ stdout: '', stderr: line }, taskId) : null;
    return fault && fault.cause !== 'network' && fault.cause !== 'error_crash' ? fault : null;
  };
  const complaint = faultIn(stderr);
  // It may have got over other faults, and have gone on to print its summary.
  const isLasting = complaint?.cause === 'usage_limit' || complaint?.cause === 'billing';
  return complaint && (isLasting || stdout.trim() === '') ? complaint : faultIn(stdout);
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
