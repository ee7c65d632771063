import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { toJSONSchema } from 'zod/mini';
import { entriesOfPlan } from '../src/app/plans/entries.ts';
import { configSchema, dailyBudgetOf } from '../src/platform/config/schema.ts';
import { world } from './support/fixtures.ts';

const ROOT = join(import.meta.dirname, '..');
const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);
const read = (page: string): string => readFileSync(join(ROOT, page), 'utf8');
const matches = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map((match) => match[1]);

test('the manual has every command and flag of the CLI, and no other', async () => {
  const w = world();
  const names = matches((await w.heeler('--help')).stdout, /^ {2}([a-z]+)\b/gm).filter((name) => name !== 'help');
  const flags = new Map<string, string[]>();
  for (const name of names)
    flags.set(name, matches((await w.heeler('help', name)).stdout, /^ {2}(?:-\w, )?(--[a-z-]+)/gm));
  expect(names.length).toBeGreaterThan(30);

  const reference = read('docs/commands.md');
  const missing = [...flags].flatMap(([name, own]) => [
    ...(new RegExp(`^\\|[^|]*\`${name}\\b`, 'm').test(reference) ? [] : [name]),
    ...own
      .filter((flag) => flag !== '--help' && !new RegExp(`${flag}(?![a-z-])`).test(reference))
      .map((flag) => `${name} ${flag}`),
  ]);
  expect(missing).toEqual([]);

  const used = PAGES.map(read).flatMap((text) => [
    ...matches(text, /`heeler ([a-z][^`|]*)`/g),
    ...matches(matches(text, /^```sh\n(.*?)^```/gms).join(''), /^heeler ([a-z][^#|;&\n]*)/gm),
  ]);
  const unknown = used.filter((line) => {
    const [name, ...words] = line
      .replace(/"[^"]*"|'[^']*'/g, '')
      .trim()
      .split(/\s+/);
    return (
      name !== 'help' &&
      (!flags.has(name) || words.some((word) => /^--[a-z]/.test(word) && !flags.get(name)?.includes(word)))
    );
  });
  expect(unknown).toEqual([]);
});

function keysOf(schema): string[] {
  const tables = [schema.items, schema.additionalProperties].filter((inner) => inner && typeof inner === 'object');
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => [key, ...keysOf(inner)]),
    ...tables.flatMap(keysOf),
  ];
}

test('the manual has every setting, and each default that it gives is the real one', () => {
  const manual = ['configuration', 'notices'].map((name) => read(`docs/${name}.md`)).join();
  const keys = keysOf(toJSONSchema(configSchema, { io: 'input' }));
  expect(keys.length).toBeGreaterThan(60);
  expect(keys.filter((key) => !new RegExp(`[\`[.]${key}[\`\\]. ]|^${key} =`, 'm').test(manual))).toEqual([]);

  const resolved = (settings: object) => {
    const config = configSchema.parse(settings);
    return { ...config, daily_budget_usd: dailyBudgetOf(config) };
  };
  const stated = ['configuration', 'machines'].flatMap((name) =>
    read(`docs/${name}.md`)
      .split(/^## /m)
      .flatMap((section) => {
        const table = /^`\[(\w+)\]`/.exec(section)?.[1];
        return [...section.matchAll(/^\| `(\w+)` +\| `([^`]+)` +\|/gm)]
          .filter(() => section.includes('| Default'))
          .map(([, key, value]) => `${table ? `${table}.` : ''}${key} = ${value}`);
      }),
  );
  expect(stated.length).toBeGreaterThan(20);
  for (const line of stated)
    expect(resolved(parse(line)), line).toEqual(resolved(line.startsWith('forge.') ? { forge: {} } : {}));
});

test.each(PAGES)('in %s, each example of settings or a plan is valid, and each link leads somewhere', async (page) => {
  for (const example of matches(read(page), /^```toml\n(.*?)^```/gms)) {
    if (example.includes('[[tasks]]'))
      expect(
        (await entriesOfPlan({ file: 'plan.toml', name: '', text: example, defaults: {} }, async () => [])).entries,
      ).not.toEqual([]);
    else expect(configSchema.safeParse(parse(example)).error?.message, example).toBeUndefined();
  }
  const broken = matches(read(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    if (!existsSync(join(ROOT, target))) return true;
    const anchors = matches(read(target), /^#+ (.*)/gm).map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
    return anchor !== undefined && !anchors.includes(anchor);
  });
  expect(broken).toEqual([]);
});
