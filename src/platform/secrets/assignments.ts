const NAME = /(?<![\w.-])([\w.-]{1,100})/;
/** `a = `, `"a": `, `<a>` and YAML's `a: >-`; or `key="a" value=`, and `name: a` with `value:` on the next line. */
const SEPARATOR = /["']?(?:,?\s+["']?value["']?[ \t]*[:=]|[ \t]*[:=>])[ \t]*(?:[>|][-+]?\s+)?/;
const VALUE = /"([^"\n]*)"|'([^'\n]*)'|\[([^\]]{0,2000})\]|([^\s"'<{,;&]{1,2000})/;
/** Only the name is consumed, because a value, such as a connection string, may hold more of them. */
const ASSIGNMENT = new RegExp(`${NAME.source}(?=${SEPARATOR.source}(?:${VALUE.source}))`, 'g');

/** The names and values in text of any usual format for settings, or in a URL. Its syntax need not be valid. */
export function assignmentsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', double, single, list, bare]) => {
    const values = list === undefined ? [double ?? single ?? bare ?? ''] : (list.match(/[^\s"',]+/g) ?? []);
    return values.map((value): [string, string] => [name, value]);
  });
}
