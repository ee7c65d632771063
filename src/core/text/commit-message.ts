import { listed } from './format.ts';

const BLOCK = /^(`{3,})commit[ \t]*\r?\n([\s\S]*?)\r?\n\1[ \t]*$/m;
const LONGEST = { subject: 60, message: 8_000 };
const CONVENTIONAL = /^[a-z]+(\([^)]*\))?!?: \S/;
const TYPES: [type: string, verbs: RegExp][] = [
  ['fix', /^(fix|repair|correct|resolve|handle|prevent|stop)/i],
  ['docs', /^(document|describe)/i],
  ['refactor', /^(refactor|rename|move|extract|simplify|split)/i],
  ['feat', /^(add|implement|support|allow|create|introduce|let)/i],
];

/** Takes apart an agent's last words: the commit message that the house rules ask for, and the rest. */
export function splitOffMessage(words: string): { message: string | undefined; rest: string } {
  const message = BLOCK.exec(words)?.[2]
    ?.replace(/[\r\0]/g, '')
    .trim()
    .slice(0, LONGEST.message);
  return message ? { message, rest: words.replace(BLOCK, '').trim() } : { message: undefined, rest: words };
}

export function subjectOf(message: string): string {
  return message.split('\n')[0] ?? '';
}

/** A subject for a task whose agent wrote none. It is never a sentence that has been cut off. */
export function composeSubject(title: string, files: string[], earlierSubjects: string[]): string {
  const clause = title.split(/(?<=\w\w)[.!?;,]\s| [-–—] /)[0]?.replace(/[.!\s]+$/, '') ?? '';
  const names = files.map((file) => file.slice(file.lastIndexOf('/') + 1));
  const choices = [clause, `Update ${listed(names, 2)}`];
  const fits = (text: string): boolean => text !== '' && text.length <= LONGEST.subject && !text.endsWith('…');
  const words = choices.find(fits) ?? 'Update files';
  if (CONVENTIONAL.test(words)) return words;

  const isUsual = (style: RegExp): boolean =>
    earlierSubjects.filter((subject) => style.test(subject)).length > earlierSubjects.length / 2;
  const lowered = words.replace(/^\p{Lu}(?!\p{Lu})/u, (first) => first.toLowerCase());
  if (isUsual(CONVENTIONAL)) return `${TYPES.find(([, verbs]) => verbs.test(words))?.[0] ?? 'chore'}: ${lowered}`;
  return isUsual(/^\p{Ll}/u)
    ? lowered
    : words.replace(/^\p{Ll}+(?= |$)/u, (word) => word[0]?.toUpperCase() + word.slice(1));
}

/** Git reads trailers only from the last paragraph, so they join any that the message has. */
export function withTrailers(message: string, trailers: string[]): string {
  const endsInTrailers = /\n\n([\w-]+: .*\n?)+$/.test(message);
  const added = trailers.filter((trailer) => !message.split('\n').includes(trailer));
  return added.length === 0 ? message : `${message}${endsInTrailers ? '\n' : '\n\n'}${added.join('\n')}`;
}
