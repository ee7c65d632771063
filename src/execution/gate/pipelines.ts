import { type Command, type Pipeline, parse } from 'unbash';

const DISPLAYS = /^(tail|tee|cat|head|less|more)$/;
/** `head` is what ends these, so they cannot be run to their own end. */
const ENDLESS = /\byes\b|\/dev\/(zero|u?random)\b|\btail +-[fF]/;

const FIRST_FAILURE = '{ read a || a=1; read b || b=0; exit $((a ? a : b)); }';

/**
 * Makes a pipeline that ends in a filter which only displays, such as `| tail`, fail when the command before it does.
 * `pipefail` would also change `! … | grep -q X`, and not every `sh` has it.
 */
export function withStatusBeforeFilters(script: string): string {
  const tree = parse(script);
  if (tree.errors?.length) return script;
  const insertions = [...pipelinesIn(tree)].flatMap((pipeline) => insertionsFor(pipeline, script));
  return insertions
    .map((insertion, order) => ({ ...insertion, order }))
    .sort((a, b) => b.at - a.at || a.order - b.order)
    .reduce((text, { at, words }) => text.slice(0, at) + words + text.slice(at), script);
}

/** Those inside a word, as in `$(… | head -1)`, give a value and are left alone. */
function* pipelinesIn(node: unknown): Generator<Pipeline> {
  if (typeof node !== 'object' || node === null) return;
  const type = 'type' in node && node.type;
  if (type === 'Pipeline') yield node as Pipeline;
  if (type !== 'Command' && type !== 'Word') for (const child of Object.values(node)) yield* pipelinesIn(child);
}

/** The statuses travel on descriptor 8, while the filters' output goes round on 9. */
function insertionsFor({ commands }: Pipeline, script: string): { at: number; words: string }[] {
  const [first, last] = [commands[0], commands.at(-1)];
  const isEndless = ENDLESS.test(script.slice(first?.pos, last?.end));
  const index = commands.findLastIndex((command) => command.type !== 'Command' || !onlyDisplays(command, isEndless));
  const [judged, filter] = [commands[index], commands[index + 1]];
  if (!first || !last || !judged || !filter) return [];
  return [
    { at: first.pos, words: "{ { { trap 'echo $? >&8' EXIT; ( " },
    { at: judged.end, words: ' ) 8>&- 9>&-; }' },
    { at: filter.pos, words: '{ ' },
    { at: last.end, words: ` || echo $? >&8; cat >/dev/null; } >&9; } 8>&1 | ${FIRST_FAILURE}; } 9>&1` },
  ];
}

function onlyDisplays({ name, redirects }: Command, isEndless: boolean): boolean {
  const program = name?.value.split('/').at(-1) ?? '';
  return DISPLAYS.test(program) && (program !== 'head' || (!isEndless && redirects.length === 0));
}
