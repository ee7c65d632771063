const ESCAPE = '\x1b';
const COLOURS = new RegExp(`${ESCAPE}\\[[\\d;:]*m`, 'g');

/** Shows the characters that could hide or reorder text, where a browser would obey or drop them. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    // As git and less show them.
    return code < 32 ? `^${String.fromCharCode(64 + code)}` : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}

/** For prose and output, in which colours and carriage returns are only noise. */
export function legible(text: string): string {
  return visible(text.replace(COLOURS, '').replace(/\r\n?/g, '\n'));
}
