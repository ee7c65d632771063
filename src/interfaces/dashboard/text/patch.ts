export interface FilePatch {
  name: string;
  /** What has changed besides its lines. */
  remarks: string[];
  added: number;
  removed: number;
  text: string;
}

/** Reads only as much of each file's patch as its heading needs, so that a large diff opens at once. */
export function splitPatch(patch: string): FilePatch[] {
  // Not /^/m, which also takes U+2028 for the end of a line.
  return patch
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map(filePatch);
}

function filePatch(text: string): FilePatch {
  const lines = text.split('\n');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const [head, body] = firstHunk < 0 ? [lines, []] : [lines.slice(0, firstHunk), lines.slice(firstHunk)];
  const field = (name: string): string | undefined => head.find((line) => line.startsWith(name))?.slice(name.length);
  // Without a rename both halves of the first line are the same name, whatever it holds.
  const both = field('diff --git ') ?? '';
  const same = both.slice((both.length + 1) / 2);
  const [from, to, mode] = [field('rename from '), field('rename to '), field('new mode ')];
  const remarks = [
    field('new file ') && 'new',
    field('deleted file ') && 'deleted',
    field('Binary files ') && 'binary',
    mode && `mode ${mode}`,
  ];
  return {
    name: from && to ? `${unquoted(from)} → ${unquoted(to)}` : unquoted(same).slice('b/'.length),
    remarks: remarks.filter((remark) => remark !== undefined),
    added: body.filter((line) => line.startsWith('+')).length,
    removed: body.filter((line) => line.startsWith('-')).length,
    text,
  };
}

/** Removes git's quotes from a name. Escaped control characters stay escaped, so that they are visible. */
function unquoted(name: string): string {
  return name.startsWith('"') ? name.slice(1, -1).replace(/\\(["\\])/g, '$1') : name;
}
