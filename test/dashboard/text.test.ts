import { expect, test } from 'vitest';
import { TASK_STATES } from '../../src/core/task/phase.ts';
import { visible } from '../../src/interfaces/dashboard/text/legible.ts';
import { parseMarkdown } from '../../src/interfaces/dashboard/text/markdown.ts';
import { deliveryResult, messageResult } from '../../src/interfaces/dashboard/text/results.ts';
import { STATE_FILTERS } from '../../src/interfaces/dashboard/text/states.ts';
import { auditedCommand } from '../../src/platform/audit/commands.ts';

const words = (nodes): string => nodes.map((node) => (typeof node === 'string' ? node : words(node.children))).join('');

test.each([
  'pkg/__init__.py and __main__ and _private_',
  '3~5초에서 1~2초로, ~~not struck~~',
  '&#x202E; &amp; &lt;',
  '[TODO]: migrate',
  '2*3*4 and src/**/*.ts or lib/**/*.js',
  String.raw`C:\dir\*.js matches \.js$`,
  '<b>tag</b> <!-- comment --> [trap](javascript:x) README.md',
  '| a |\n|---|\n| b | c |',
  'see https://example.invalid/a%20b/__x__',
])("an agent's %j is shown as written", (text) => expect(words(parseMarkdown(text))).toBe(text));

test("what is clearly Markdown is set, list items keep their numbers, and only a report's own escapes go", () => {
  expect(parseMarkdown('3. **a** `b`\n7. c')).toMatchObject([
    { children: [{ value: 3, children: [{ tag: 'strong' }, ' ', { tag: 'code' }] }, { value: 7 }] },
  ]);
  expect(words(parseMarkdown('\\_\\_init\\_\\_\n\n> a\\*', true))).toBe('__init__a\\*');
});

test.each([
  ['a\u200bb\u200dc\ufeff\u{e0041}', 'a<U+200B>b<U+200D>c<U+FEFF><U+E0041>'],
  ['👩‍💻 ⚠️ 한\u200b글', '👩‍💻 ⚠️ 한<U+200B>글'],
])('%j is shown as %j', (text, shown) => expect(visible(text)).toBe(shown));

const ended = { id: 't', target: 'main', state: 'done', ended_at: 'then', checks: [], landing: null };

test.each([
  [{ landing: 'merged' }, 'good', 't is merged into main.'],
  [{ merged_commit: 'abc' }, 'good', 't is done. There is nothing to merge.'],
  [{ state: 'queued', ended_at: null, checks: [{ name: 'merge', run: null }] }, 'warn', 'it conflicts with main'],
  [{ state: 'merging', ended_at: null, detail: 'the merge waits' }, 'warn', 'the merge waits'],
])('a merge that leaves %j says so', (after, tone, text) => {
  expect(deliveryResult({ ...ended, ...after } as never, ended as never)).toEqual({
    tone,
    text: expect.stringContaining(text),
  });
});

test('a message that only waits is not called sent, and a command that is cut is marked', () => {
  expect(messageResult({ ...ended, reaches: 'next_attempt' } as never).text).toMatch(/^Not delivered yet/);
  expect(auditedCommand(`git commit -m ${'한'.repeat(500)}`)).toMatch(/한…$/);
});

test('each state is under one filter of the list of tasks', () => {
  const filtered = Object.keys(STATE_FILTERS).flatMap((states) => states.split(',').filter(Boolean));
  expect(filtered.sort()).toEqual(TASK_STATES.toSorted());
});
