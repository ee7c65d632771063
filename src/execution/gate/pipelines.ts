import { type AndOr, type CommandNode, type Pipeline, parse } from 'unbash';

// Each of these is matched against the words of one command.
const DISPLAY = /^(tail|tee|cat|head|less|more)( |$)/;
const SEARCH = /^(git |xargs (-\S+ )*)?([efz]?grep|rg)( |$)/;
const QUIET = / (-[a-zA-Z]*[qm]\w*|--(quiet|silent|max-count\S*)|&?>\/dev\/null)( |$)/;
const COMPARISON = /^((diff|cmp) |jq (.* )?(-[a-z]*e[a-z]*|--exit-status) )/;
/** These may stop reading early. The rest is then read for them, so that the commands before them reach their end. */
const STOPS_READING = /^(head|sed|[gm]?awk)( [^<>]*)?$/;

/** Only its reader can end such a pipeline. */
const ENDLESS =
  /(?<![-=])\byes\b|\bwhile (true|:)|\/dev\/(zero|u?random)\b|\b(tail|logs|journalctl) ([^|]* )?(-[fF]|--follow)\b/;
const FAILS_ON_PURPOSE = /(^|[;{(\n]|&&)\s*((exit|return) [1-9]|false\b)/;
const KILLED_BY_SIGPIPE = 141;
/** From a search, and from `xargs` that runs one. */
const NOTHING_FOUND = [1, 123];

interface Stage {
  pos: number;
  end: number;
  words: string;
}

interface Insertion {
  at: number;
  text: string;
}

/**
 * Makes a pipeline fail when any of its commands does, unless a later one asserts something about the output, as
 * `grep -q` does. `pipefail` would also change `! … | grep -q X`, and not every `sh` has it.
 */
export function withStatusBeforeFilters(script: string): string {
  const tree = parse(script);
  if (tree.errors?.length) return script;
  return [...pipelinesIn(tree, script, script.includes('$?'))]
    .flatMap(({ pipeline, isQuestion }) => insertionsFor(pipeline, script, isQuestion))
    .sort((a, b) => a.at - b.at)
    .reduceRight((result, { at, text }) => result.slice(0, at) + text + result.slice(at), script);
}

/**
 * A pipeline is a question if its failure may be the good answer: after `!`, `if` or `while`, before `&& exit 1`,
 * or in a script that reads `$?`. Its last command that does more than display is then an assertion.
 * Pipelines inside a word, as in `$(… | head -1)`, give a value and are left alone.
 */
function* pipelinesIn(
  node: unknown,
  script: string,
  isQuestion: boolean,
): Generator<{ pipeline: Pipeline; isQuestion: boolean }> {
  if (typeof node !== 'object' || node === null) return;
  const type = 'type' in node && node.type;
  if (type === 'Command' || type === 'Word') return;
  if (type === 'AndOr') {
    const { commands, operators } = node as AndOr;
    for (const [index, command] of commands.entries()) {
      const next = operators[index] === '&&' ? commands[index + 1] : undefined;
      const failsIfTrue = next !== undefined && FAILS_ON_PURPOSE.test(script.slice(next.pos, next.end));
      yield* pipelinesIn(command, script, isQuestion || failsIfTrue);
    }
    return;
  }
  const pipeline = type === 'Pipeline' ? (node as Pipeline) : undefined;
  const isNegated = pipeline?.prefixes.some((prefix) => prefix.type === 'Negation') ?? false;
  if (pipeline) yield { pipeline, isQuestion: isQuestion || isNegated };
  for (const [key, child] of Object.entries(node))
    yield* pipelinesIn(child, script, isQuestion || isNegated || key === 'clause');
}

function stagesOf({ commands, prefixes }: Pipeline, script: string): Stage[] {
  // In some shells `time` is a program, so it stays with the command that it runs.
  const time = prefixes.at(-1)?.type === 'Time' ? prefixes.at(-1) : undefined;
  return commands.map((command, index) => ({
    pos: index === 0 && time ? time.pos : command.pos,
    end: command.end,
    words: wordsOf(command, script),
  }));
}

/** The program without its folder, its arguments and its redirections. A `<` or `>` is always a redirection. */
function wordsOf(command: CommandNode, script: string): string {
  const textOf = ({ pos, end }: Pick<Stage, 'pos' | 'end'>): string => script.slice(pos, end);
  if (command.type !== 'Command') return textOf(command).replace(/^[({\s]+/, '');
  const args = command.args.map((arg) => textOf(arg).replace(/[\s<>]/g, '_'));
  const redirects = command.redirects.map((redirect) => textOf(redirect).replace(/\s/g, ''));
  return [command.name?.value.split('/').at(-1), ...args, ...redirects].join(' ');
}

function isAssertion({ words }: Stage): boolean {
  return COMPARISON.test(words) || (SEARCH.test(words) && QUIET.test(words));
}

/** Each stage that counts writes `s2=STATUS` to descriptor 8, while the pipeline's output goes round on 9. */
function insertionsFor(pipeline: Pipeline, script: string, isQuestion: boolean): Insertion[] {
  const stages = stagesOf(pipeline, script);
  const lastBeforeDisplays = stages.findLastIndex(({ words }) => !DISPLAY.test(words));
  const firstCounted = Math.max(0, isQuestion ? lastBeforeDisplays : stages.findLastIndex(isAssertion));
  const [first, last] = [stages[0], stages.at(-1)];
  if (!first || !last || firstCounted === stages.length - 1) return [];

  const isEndless = ENDLESS.test(script.slice(first.pos, last.end));
  const counted = [...stages.entries()].slice(firstCounted);
  const reports = counted.flatMap(([index, { pos, end, words }]) => {
    const drain = index > firstCounted && !isEndless && STOPS_READING.test(words) ? '; cat >/dev/null' : '';
    return [
      { at: pos, text: `{ trap 'echo s${index}=$? >&8${drain}' EXIT; ( ` },
      { at: end, text: ' ) 8>&- 9>&-; }' },
    ];
  });
  const verdicts = counted.map(([index, stage]) => {
    const harmless = [
      0,
      ...(stage === last ? [] : [KILLED_BY_SIGPIPE]),
      ...(index < lastBeforeDisplays && SEARCH.test(stage.words) ? NOTHING_FOUND : []),
    ];
    return `case $s${index} in ${harmless.join('|')}) ;; *) exit $s${index};; esac`;
  });
  // A stage that is killed before it reports has failed.
  const defaults = counted.map(([index]) => `s${index}=1`).join(' ');
  const judge = `( ${defaults}; while read -r line; do eval "$line"; done; ${verdicts.join('; ')} )`;
  return [{ at: first.pos, text: '{ { ' }, ...reports, { at: last.end, text: ` >&9; } 8>&1 | ${judge}; } 9>&1` }];
}
