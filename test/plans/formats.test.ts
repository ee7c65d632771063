import { expect, test } from 'vitest';
import { entriesOfPlan } from '../../src/app/plans/entries.ts';
import { digest } from '../../src/platform/system/files.ts';

async function read(file: string, text: string, more = {}) {
  const { entries, notes } = await entriesOfPlan({ file, text, name: file, defaults: {}, ...more }, async () => []);
  const titles = new Map(entries.map(({ derivedId, prompt }) => [derivedId, prompt.split('\n')[0]]));
  const graph = entries.map(({ derivedId, after = [] }) =>
    [titles.get(derivedId), ...after.map((id) => titles.get(id))].join(' < '),
  );
  return { entries, notes, graph };
}

const CHECKLIST = `# Tonight

Keep the API as it is.

- [ ] Add a flag
  - it prints each file
  - [ ] \`-v\` works too
- [x] Finished
  - [ ] a forgotten sub-point
- Parser
  1. [ ] 오류를 고쳐 주세요
- [?] Perhaps
* [ ] Describe it

\`\`\`
- [ ] an example
\`\`\`
<!--
- [ ] commented out
-->
`;

const SPEC_KIT = `# Tasks
## Phase 1: Setup
- [X] T001 Start
- [ ] T002 Base
## Phase 2: Story
**Independent Test**: it logs in
- [ ] T003 [P] [US1] Left
- [ ] T004 [P] [US1] Right
- [ ] T005 [P] [US1] Late (depends on T003)
### More
- [ ] **T006** [P] Join
## Validation Checklist
- [ ] All contracts have tests
`;

const task = (id, title: string, more = {}) => ({ id, title, status: 'pending', dependencies: [], ...more });
const TASK_MASTER = [
  task(1, 'Old', { status: 'done' }),
  task(2, 'Top', { dependencies: [1, '3.1'], testStrategy: 'Run it twice', priority: 'high' }),
  task('3', 'Bottom', { subtasks: [task(1, 'Small step', { details: 'Use a map' })] }),
  task(4, 'Later', { status: 'deferred' }),
  task(5, 'Behind later', { dependencies: [4] }),
];

const story = (id: string, priority: number, passes = false) => ({ id, title: id, priority, passes });
const RALPH = {
  branchName: 'ralph/one',
  userStories: [story('US-3', 3), { ...story('US-1', 1), acceptanceCriteria: ['It is red'] }, story('US-2', 2, true)],
};

const issue = (id: string, links: Record<string, string> = {}, more = {}) => ({
  id,
  title: id,
  status: 'open',
  dependencies: Object.entries(links).map(([depends_on_id, type]) => ({ depends_on_id, type })),
  ...more,
});
const BEADS = [
  issue('first', { gone: 'blocks', closed: 'blocks', last: 'related' }, { acceptance_criteria: 'It is fast' }),
  issue('closed', {}, { status: 'closed' }),
  issue('epic', { first: 'blocks', 'epic.1': 'blocks' }, { issue_type: 'epic' }),
  issue('epic.1', { epic: 'parent-child' }),
  issue('epic.2', { epic: 'parent-child' }),
  issue('last', { epic: 'blocks' }, { status: 'blocked' }),
  issue('outside', {}, { status: 'blocked' }),
  issue('mail', {}, { issue_type: 'message' }),
];

const pretty = (value: object) => JSON.stringify(value, null, 2);

test.each([
  [
    'TODO.md',
    CHECKLIST,
    ['Add a flag', '오류를 고쳐 주세요 < Add a flag', 'Describe it < 오류를 고쳐 주세요'],
    ['Add a flag\n- it prints each file\n- [ ] `-v` works too', 'Tonight > Parser', 'Keep the API'],
  ],
  [
    'tasks.md',
    SPEC_KIT,
    [
      'Base',
      'Left < Base',
      'Right < Base',
      'Late (depends on T003) < Base < Left',
      'Join < Left < Right < Late (depends on T003)',
    ],
    ['it logs in'],
  ],
  ['tasks.json', pretty({ tasks: TASK_MASTER }), ['Top < Bottom', 'Bottom'], ['Run it twice', 'Use a map']],
  ['tasks.json', pretty({ master: { tasks: TASK_MASTER } }), ['Top < Bottom', 'Bottom'], ['- [ ] Small step']],
  ['prd.json', pretty(RALPH), ['US-1', 'US-3 < US-1'], ['- It is red']],
  [
    'issues.jsonl',
    BEADS.map((one) => JSON.stringify(one)).join('\n'),
    ['first', 'epic.1 < first', 'epic.2 < first', 'last < epic.1 < epic.2'],
    ['It is fast', 'It is a part of:\nepic'],
  ],
])('%s gives its open items in order, however it was saved', async (file, text, graph, parts) => {
  const clean = await read(file, text);
  expect(clean.graph).toEqual(graph);
  for (const part of parts) expect(clean.entries.map(({ prompt }) => prompt).join()).toContain(part);
  expect((await read(file, `\ufeff${text.replaceAll('\n', '\r\n')}\r\n\r\n`)).entries).toEqual(clean.entries);
  expect((await read('-', text)).graph).toEqual(graph);
});

test('a checklist that was copied from a web page is read', async () => {
  expect((await read('a.md', '-\u00a0[\u00a0]\u00a0One\n- [ ] Two')).graph).toEqual(['One', 'Two < One']);
});

test('what is left out is named, and --parallel keeps only the dependencies that are written down', async () => {
  expect((await read('t.json', pretty({ tasks: TASK_MASTER }))).notes).toEqual([
    'left out 1 finished item',
    expect.stringMatching(/: task 4, task 5$/),
  ]);
  expect((await read('tasks.md', SPEC_KIT, { parallel: true })).graph.filter((line) => line.includes('<'))).toEqual([
    'Late (depends on T003) < Left',
  ]);
});

test('an item keeps its id when the file changes around it, and another feature gets new ids', async () => {
  const ids = async (file: string, text: string) => (await read(file, text)).entries.map(({ derivedId }) => derivedId);
  expect(new Set(await ids('a.md', '- [ ] Same\n- [ ] Same')).size).toBe(2);
  expect(await ids('a.md', '# New\n- [ ] Above\n- [ ] Same\n  - a detail')).toEqual([
    expect.stringMatching(/^Above-/),
    ...(await ids('a.md', '- [ ] Same')),
  ]);
  const other = await ids('prd.json', pretty({ ...RALPH, branchName: 'ralph/two' }));
  expect(await ids('prd.json', pretty(RALPH))).not.toContain(other[0]);
});

/** Adds one version of a plan after another. Each call gives the headings of the items that are new, and the notes. */
function adder() {
  const known = new Map();
  return async (text: string) => {
    const lookup = async (ids: string[]) => ids.flatMap((id) => known.get(id) ?? []);
    const { entries, notes } = await entriesOfPlan({ file: 'a.md', text, name: 'a.md', defaults: {} }, lookup);
    const fresh = entries.filter(({ derivedId }) => !known.has(derivedId));
    for (const { derivedId: id, prompt } of fresh)
      known.set(id, { id, phase: { kind: 'waiting' }, spec: { promptHash: digest(prompt) } });
    return { fresh: fresh.map(({ prompt }) => /under:\n(.*)/.exec(prompt)?.[1]), notes };
  };
}

test('items that share a title are each added once, wherever the new ones stand', async () => {
  const plan = (...parts: string[]) => parts.map((part) => `## ${part}\n- [ ] Add tests\n`).join('');
  const add = adder();
  expect((await add(plan('Web'))).fresh).toEqual(['Web']);
  await expect(add(plan('One', 'Two'))).rejects.toThrow(/line 2.*line 4 have the title of the task add-tests-/);
  expect((await add(plan('API', 'Web'))).fresh).toEqual(['API']);
  expect((await add(plan('CLI', 'Web', 'API'))).fresh).toEqual(['CLI']);
  expect((await add(plan('Docs') + plan('Web', 'API', 'CLI').replaceAll('[ ]', '[x]'))).fresh).toEqual(['Docs']);
  expect((await add(plan('API'))).fresh).toEqual([]);
});

test('a ticked item whose task goes on is named, and so are its open boxes', async () => {
  const add = adder();
  await add('- [ ] One');
  expect((await add('- [x] One\n  - [ ] a part')).notes).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/open boxes.*: line 1$/),
      expect.stringMatching(/go on.*: One-\w+$/),
    ]),
  );
});

test('wide parallel phases make few dependencies, and still all come before the next phase', async () => {
  const phase = (from: number) =>
    Array.from({ length: 100 }, (_, n) => `- [ ] T${from + n} [P] Do ${from + n}`).join('\n');
  const { entries } = await read('tasks.md', `# A\n${phase(100)}\n# B\n${phase(200)}`);
  const before = new Set(entries[100].after);
  for (const id of before)
    for (const next of entries.find(({ derivedId }) => derivedId === id)?.after ?? []) before.add(next);
  expect([entries[100].after?.length, before.size]).toEqual([20, 100]);
});

test.each([
  ['README.md', '# Hello\n- a list', /holds no tasks.*- \[ \] Add.*\[\[tasks\]\].*--file/s],
  ['package.json', '{"name": "x"}', /holds no tasks/],
  ['Cargo.toml', '[package]', /holds no tasks/],
  ['empty.json', '\n', /holds no tasks/],
  ['a.md', '- [ ] One\n-[ ] Two', /line 2: an item needs a space/],
  ['a.jsonl', `${JSON.stringify(issue('a'))}\n<<<<<<< HEAD`, /line 2 is not valid JSON/],
  ['a.json', pretty({ tasks: [task(1, 'A', { dependencies: [9] })] }), /task 1: it depends on "9"/],
  ['a.json', pretty({ tasks: [task(1, 'A'), task(1, 'B')] }), /task 1: its id is used twice/],
  [
    'a.json',
    pretty({ a: { tasks: [task(1, 'A')] }, b: { tasks: [task(1, 'B')] } }),
    /under a, b: choose one with --tag/,
  ],
  ['a.json', pretty({ userStories: [{ id: 1, title: 'A', passes: 'no' }] }), /userStories\[1\].passes must be true or/],
])('%s is refused with the cause: %j', async (file, text, message) => {
  await expect(read(file, text)).rejects.toThrow(message);
});
