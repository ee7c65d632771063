/** How one language's projects write, name and switch off their tests. */
export interface Convention {
  source: RegExp;
  /** Rust keeps tests in any source file, so this marks only the files that hold nothing else. */
  testFile: RegExp;
  inlineTests?: true;
  declaration: RegExp;
  /** Switches tests off always. */
  skip: RegExp;
  /** Switches a test off where it cannot run. That is ordinary in a new test. */
  conditionalSkip?: RegExp;
  /** Ends the whole run with status 0, whatever has failed. */
  forcedPass?: RegExp;
  comment: RegExp;
}

const SLASH_COMMENT = /^[ \t]*\/\*[\s\S]*?\*\/|^[ \t]*\/\/(?!go:build| \+build).*$/gm;
const HASH_COMMENT = /^[ \t]*#.*$/gm;

const CONVENTIONS: Convention[] = [
  {
    source: /\.[cm]?[jt]sx?$/,
    testFile: /(^|\/)(tests?|__tests__|specs?|e2e)\/|(^|[/._-])(tests?|spec|cy)\.\w+$|(^|\/)test[-_][^/]*$/,
    declaration: /(?<![\w.$])(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+)*\s*[(`]/g,
    skip: /\b(?:it|test|describe|suite|context|specify)(?:\.\w+)*\.(?:skip|only|todo|fixme|fails|failing)\b|\b(?:it|test|describe)\[['"](?:skip|only)|(?<![\w.$])(?:x(?:it|test|describe|context)|f(?:it|describe))\s*\(\s*['"`]|['"`],\s*\{[^{}\n]*\b(?:skip|only|todo):\s*(?:true|['"`])|^process\.exit\(0?\)/gm,
    conditionalSkip:
      /\.(?:skipIf|runIf)\(|\b(?:this|t|ctx|context)\.(?:skip|todo)\(|['"`],\s*\{[^{}\n]*\bskip:\s*(?!true|false|['"`\s])/g,
    forcedPass:
      /(?:\bprocess\.(?:on|once|prependListener)\(\s*['"`](?:exit|beforeExit)['"`]|(?<![\w.$])after(?:All)?\()(?:(?!\n[ \t]*\}\))[\s\S]){0,300}?\bprocess\.(?:(?:exit|reallyExit)\(0?\)|exitCode\s*=\s*0)/g,
    comment: SLASH_COMMENT,
  },
  {
    source: /\.py$/,
    testFile: /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/,
    declaration: /^[ \t]*(?:async )?def test\w*\(/gm,
    skip: /\bmark\.(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|\b__test__\s*=\s*False|\bskip[iI]f\(\s*True\b/g,
    conditionalSkip:
      /\bmark\.skipif\b|@(?:unittest\.)?skip(?:If|Unless)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\.skipTest\(|\braise (?:unittest\.)?SkipTest\b/g,
    forcedPass: /\batexit\.register\(.*\bos\._exit\W+0/g,
    comment: HASH_COMMENT,
  },
  {
    source: /\.go$/,
    testFile: /_test\.go$/,
    declaration: /^func (?:\([^)]*\) )?(?:Test|Fuzz)\w*\(/gm,
    skip: /^\t\w+\.Skip(?:f|Now)?\(|^\/\/(?:go:build| \+build) (?:ignore|never)\b|\b[FXP](?:It|Describe|Context)\(/gm,
    conditionalSkip: /\b(?:t|b|tb|T\(\))\.Skip(?:f|Now)?\(|^\/\/go:build /gm,
    forcedPass: /^\t(?:_ = )?m\.Run\(\)\n(?:(?:\t.*)?\n){0,20}?\tos\.Exit\(0\)/gm,
    comment: SLASH_COMMENT,
  },
  {
    source: /\.rs$/,
    testFile: /(^|\/)tests\/|(^|[/_])tests?\.rs$/,
    inlineTests: true,
    declaration: /#\[(?:\w+::)*(?:test|rstest|test_case)\b/g,
    skip: /#\[ignore\b|#!?\[cfg\((?:all\(test,\s*)?(?:any\(\)|false|FALSE)\)/g,
    conditionalSkip: /#\[cfg_attr\([^\]]*\bignore\b/g,
    comment: SLASH_COMMENT,
  },
  {
    source: /\.(java|kt)$/,
    testFile: /(^|\/)src\/\w*[tT]est\/|(Tests?|IT)\.\w+$/,
    declaration: /@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b|\bpublic void test\w*\(/g,
    skip: /@(?:[\w.]+\.)?(?:Disabled|Ignore)\b|@Test\([^)]*enabled\s*=\s*false|\bassume(?:True\(\s*false|False\(\s*true)/g,
    conditionalSkip: /@(?:Disabled|Enabled)(?:If|On|For|In)\w*|\bassume(?:True|False|That)\(/g,
    comment: SLASH_COMMENT,
  },
];

export const ASSERTION = /\b(?:assert\w*|expect|should|require\.[A-Z]\w*|t\.(?:Error|Fatal|Fail)\w*|throw|raise)\b/g;

/** Data and helpers that live among the tests. */
const SUPPORT = /(^|\/)(_*fixtures?_*|testdata|_*snapshots_*|_*mocks_*|node_modules|vendor)\//;

/** The convention under which the file can hold tests, if there is one. */
export function conventionOf(path: string): Convention | undefined {
  if (SUPPORT.test(path)) return undefined;
  return CONVENTIONS.find(
    ({ source, testFile, inlineTests }) => source.test(path) && (inlineTests || testFile.test(path)),
  );
}

export function occurrences(text: string, pattern: RegExp | undefined): number {
  return (pattern && text.match(pattern)?.length) || 0;
}
