import { basename } from 'node:path/posix';
import type { ChangedFile } from '../changed-files.ts';
import { type InlineTests, inlineTestsIn, mayHoldInlineTests, withInlineTests } from '../syntax/inline-tests.ts';
import { parseSource } from '../syntax/languages.ts';
import { type Parts, splitManifest } from './manifests.ts';
import { type Role, roleOf } from './roles.ts';

/** A changed file, with what it is to the gate. */
export interface SortedFile extends ChangedFile {
  role: Role;
  /** Set if only a part of it has that role, and the rest is code. */
  parts?: Parts;
}

/** What a project adds to the usual names. */
export interface OwnYardstick {
  isTests(path: string): boolean;
  isSettings(file: ChangedFile): boolean;
}

export async function sortFile(file: ChangedFile, own: OwnYardstick): Promise<SortedFile> {
  const { path, oldPath, before, after } = file;
  const roles = [path, oldPath].map((each) => (own.isTests(each) ? 'tests' : roleOf(each)));
  const role = (['settings', 'tests', 'code'] as const).find((each) => roles.includes(each)) ?? 'prose';
  if (role === 'tests' || role === 'settings') return { ...file, role };

  // A package that comes or goes takes its scripts with it.
  const isWholePackage = basename(path) === 'package.json' && (before === null || after === null);
  const settings = isWholePackage ? null : splitManifest(path, before ?? '', after ?? '');
  const parts = settings ?? (await splitInlineTests(file));
  if (parts && parts.before !== parts.after) return { ...file, role: settings ? 'settings' : 'tests', parts };
  return { ...file, role: !parts && own.isSettings(file) ? 'settings' : role };
}

async function splitInlineTests({ path, before, after }: ChangedFile): Promise<Parts | null> {
  if (before === null || after === null || ![before, after].some((text) => mayHoldInlineTests(path, text))) return null;
  const [oldSource, newSource] = [await parseSource(path, before), await parseSource(path, after)];
  if (!oldSource || !newSource) return null;
  const [was, is] = [inlineTestsIn(oldSource), inlineTestsIn(newSource)];
  const withOldTests = withInlineTests(after, is, was);
  return {
    changesCode: withOldTests.replace(/\s/g, '') !== before.replace(/\s/g, ''),
    before: asTestFile(path, was),
    after: asTestFile(path, is),
    withOldTests,
    withOldCode: withInlineTests(before, was, is),
  };
}

/** Each example becomes a test that holds its code, so that it is compared as any other test is. */
function asTestFile(path: string, tests: InlineTests[]): string {
  const asTest = ({ key, text }: InlineTests): string => {
    const name = `test_${key.replace(/\W+/g, '_')}`;
    const code = text.match(/```[\s\S]*?```|>>> [\s\S]*?(?=\n\s*\n|$)/g)?.join('\n') ?? '';
    const lines = code.split('\n').map((line) => `    ${JSON.stringify(line.replace(/^\s*(\/\/[/!])?\s*/, ''))};`);
    return path.endsWith('.py')
      ? `def ${name}():\n${lines.join('\n')}`
      : `#[test]\nfn ${name}() {\n${lines.join('\n')}\n}`;
  };
  return tests.map((each) => (each.isExample ? asTest(each) : each.text)).join('\n');
}
