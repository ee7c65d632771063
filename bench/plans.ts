import assert from 'node:assert/strict';
import { inWorld } from './agent.ts';
import { type Figure, repeated, timed, under } from './measure.ts';

const title = (n: number): string => `Handle case ${n} in src/module${n % 97}/reader.ts`;
const DETAIL = 'It must keep the old behaviour for empty input, and say which line was wrong.';

/** In each, every item comes after an earlier one. */
const FORMATS: Record<string, [file: string, write: (numbers: number[]) => string]> = {
  'a checklist': ['TODO.md', (all) => all.map((n) => `- [ ] ${title(n)}\n  - ${DETAIL}\n`).join('')],
  "spec-kit's tasks": [
    'tasks.md',
    (all) =>
      all
        .map((n) => `${n % 50 ? '' : `## Phase ${n}\n`}- [ ] T${100 + n} ${n % 5 ? '[P] ' : ''}${title(n)}\n`)
        .join(''),
  ],
  "Task Master's tasks": [
    'tasks.json',
    (all) =>
      JSON.stringify({
        master: {
          tasks: all.map((n) => ({ id: n, title: title(n), details: DETAIL, dependencies: n ? [n - 1] : [] })),
        },
      }),
  ],
  "ralph's stories": [
    'prd.json',
    (all) =>
      JSON.stringify({
        userStories: all.map((n) => ({ id: `US-${n}`, title: title(n), acceptanceCriteria: [DETAIL], priority: n })),
      }),
  ],
  "beads' issues": [
    'issues.jsonl',
    (all) =>
      all
        .map((n) => ({
          id: `bd-${n}`,
          title: title(n),
          description: DETAIL,
          dependencies: [{ depends_on_id: `bd-${n - 1}` }],
        }))
        .map((issue) => JSON.stringify(issue))
        .join('\n'),
  ],
};

export async function formats({ size = 10_000 }): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, [file, write]] of Object.entries(FORMATS)) {
    const text = write([...Array(size).keys()]);
    const samples = await repeated(3, () =>
      inWorld({}, async (w) => {
        w.write({ [file]: text });
        await w.heeler('pause');
        return timed(async () => {
          const { stdout, stderr } = await w.heeler('add', '--plan', file, '--check', 'true');
          assert.equal(stdout.trim().split('\n').length, size, stderr);
        });
      }),
    );
    figures.push(under(2_000, 'ms', `Accepting ${name}, ${size.toLocaleString('en')} entries`, samples));
  }
  return figures;
}
