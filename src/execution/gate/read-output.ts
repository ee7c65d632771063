import stripAnsi from 'strip-ansi';

/** Summaries of test runners: Node, Jest, Vitest, Mocha, pytest, unittest, Go, Cargo, Maven, Gradle and RSpec. */
const SOME_TESTS = [
  /\b[1-9]\d* (passed|passing|pass|examples?)\b/,
  /^(#|ℹ) pass [1-9]/m,
  /^ok {2}\t(?!.*\[no tests to run\])|^\s*--- PASS|"Action":"pass".*"Test":/m,
  /^Ran [1-9]\d* tests?|Tests run: [1-9]|^> Task \S*:test( FROM-CACHE| UP-TO-DATE)?$/m,
];
const NO_TESTS = [
  /\[no (tests to run|test files)\]|\bno tests ran\b|\bNo tests? (files )?(found|to run)\b|:test NO-SOURCE/,
  /\b0 (passed|passing|examples)\b|^(#|ℹ) pass 0$|^Ran 0 tests|Tests run: 0\b/m,
  /^(=+ )?\d+ (skipped|deselected)\b.* in [\d.]+s|^\s*Tests:? +\d+ (skipped|todo)/m,
];
const LOAD_ERROR =
  /\b(ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND|COMPILATION ERROR|SyntaxError)\b|Cannot find (module|package)|does not provide an export|Failed to (load url|resolve import)|error TS\d|\[(build|setup) failed\]|could not compile|Compilation failed|errors? during collection|is not a function|\bmodule .* has no attribute/;
const FAILED_ASSERTION =
  /\bAssertion(Failed)?Error\b|^\s*--- FAIL|^E +assert |^FAILED \S+::.* - (?!Import|Module|AttributeError: mod)|\.\.\. FAILED$|^\s*(Expected:|Error: expected )/m;
/** Its name may hold the words of an error. */
const PASSED_TEST = /^[ \t]*([✓✔√]|ok \d+) .*$/gm;
const PORT_IN_USE = /EADDRINUSE|address already in use|port (\d+ )?is already (in use|allocated)/i;
const NO_NETWORK =
  /\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ENOTCACHED|NO_OFFLINE_\w+)\b|failure in name resolution|could(n't| not) resolve host|name or service not known|network is unreachable|dns error|no such host|Unknown ?Host|(npm|pnpm|yarn).*\b(ECONNREFUSED|ETIMEDOUT)\b|Failed to establish a new connection|tcp connect error/i;

/** Undefined if the output holds no runner's summary. */
export function ranTests(output: string): boolean | undefined {
  const text = stripAnsi(output).replaceAll('\r', '');
  if (SOME_TESTS.some((summary) => summary.test(text))) return true;
  return NO_TESTS.some((summary) => summary.test(text)) ? false : undefined;
}

export function failedToLoad(output: string): boolean {
  const text = stripAnsi(output).replace(PASSED_TEST, '');
  return LOAD_ERROR.test(text) && !FAILED_ASSERTION.test(text);
}

export function foundPortInUse(output: string): boolean {
  return PORT_IN_USE.test(output);
}

export function foundNoNetwork(output: string): boolean {
  return NO_NETWORK.test(output);
}
