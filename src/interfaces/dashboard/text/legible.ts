const ESCAPE = '\x1b';
const COLOURS = new RegExp(`${ESCAPE}\\[[\\d;:]*m`, 'g');
const HIDDEN = /[^\P{Cc}\n\t]|[\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu;
/** After a letter of another script, or in an emoji, these only shape what is drawn. */
const JOINER = /^\P{ASCII}(?:\u200c|\u200d|\ufe0f)$/u;

/** Shows the characters that could hide or reorder text, where a browser would obey or drop them. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (character, at: number) => {
    if (JOINER.test(text.slice(Math.max(0, at - 1), at + 1))) return character;
    const code = character.codePointAt(0) ?? 0;
    // As git and less show them.
    return code < 32 ? `^${String.fromCharCode(64 + code)}` : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}

/** For prose and output, in which colours and carriage returns are only noise. */
export function legible(text: string): string {
  return visible(text.replace(COLOURS, '').replace(/\r\n?/g, '\n'));
}
