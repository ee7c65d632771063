import type { TestEdit } from '../../../core/gate/assessment.ts';
import { clip } from '../../../core/text/format.ts';
import { parseSource } from '../syntax/languages.ts';
import { outlineOf, type Unit } from '../syntax/outline.ts';
import type { Renames } from './renames.ts';

const MOST_LINES = 6;

/** What has happened to the old tests of a file. With no edits, the file has only gained tests or followed renames. */
export async function editsToTests(path: string, before: string, after: string, renames: Renames): Promise<TestEdit[]> {
  const [oldSource, newSource] = [await parseSource(path, before), await parseSource(path, after)];
  if (!oldSource || !newSource) return [editOf(path, null, before, after)];
  const [oldUnits, newUnits] = [outlineOf(oldSource), outlineOf(newSource)];
  const [lost, gained] = unmatched(oldUnits, newUnits, renames);
  const old = { units: oldUnits, words: new Set(oldUnits.flatMap(({ tokens }) => tokens)) };
  const kept = newUnits.filter((unit) => unit.kind === 'test' && !gained.includes(unit));
  const intruders = gained.filter((unit) => canAffect(unit, old, kept));

  const isTest = ({ kind }: Unit): boolean => kind === 'test';
  const successorOf = ({ name }: Unit): string => gained.find((unit) => isTest(unit) && unit.name === name)?.text ?? '';
  const ofTests = lost.filter(isTest).map((unit) => editOf(path, unit.name, unit.text, successorOf(unit)));
  const rest = [
    lost.filter((unit) => !isTest(unit)),
    intruders.filter(({ name }) => !ofTests.some(({ test }) => test === name)),
  ];
  const [was = '', is = ''] = rest.map((units) => units.map(({ text }) => text).join('\n'));
  return was || is ? [...ofTests, editOf(path, null, was, is)] : ofTests;
}

/** The units that only the old version has, and those that only the new one has. */
function unmatched(oldUnits: Unit[], newUnits: Unit[], renames: Renames): [Unit[], Unit[]] {
  const keyOf = ({ kind, tokens }: Unit): string => [kind, ...tokens].join('\0');
  const byKey = new Map<string, Unit[]>();
  for (const unit of newUnits) byKey.set(keyOf(unit), [...(byKey.get(keyOf(unit)) ?? []), unit]);
  const changed = oldUnits.filter((unit) => !byKey.get(keyOf(unit))?.shift());
  const gained = new Set([...byKey.values()].flat());
  const lost = changed.filter((unit) => {
    const isSuccessor = (other: Unit): boolean =>
      other.kind === unit.kind && (renames.explain(unit.tokens, other.tokens) || importsMore(unit, other));
    const successor = [...gained].find(isSuccessor);
    if (successor) return !gained.delete(successor);
    if (unit.kind !== 'import' || !renames.outdate(unit.text)) return true;
    for (const other of gained) if (other.kind === 'import') gained.delete(other);
    return false;
  });
  return [lost, [...gained]];
}

/** It takes all the old names from the same place, and gives none of them to something else. */
function importsMore(old: Unit, now: Unit): boolean {
  const added = [...now.tokens];
  const keepsAll = old.tokens.every((token) => added.includes(token) && added.splice(added.indexOf(token), 1));
  return old.kind === 'import' && keepsAll && added.every((token) => !/^(as|[.:*_]|::)$/.test(token));
}

function canAffect(unit: Unit, old: { units: Unit[]; words: Set<string> }, keptTests: Unit[]): boolean {
  const isAround = ({ groups }: Unit): boolean => unit.groups.every((name, depth) => groups[depth] === name);
  const isOld = unit.groups.length === 0 || [...keptTests, ...old.units].some(isAround);
  if (!isOld) return false;
  // In Python, a second test of one name replaces the first.
  if (unit.kind === 'test') return keptTests.some((test) => test.name === unit.name && isAround(test));
  if (unit.kind === 'declaration') return old.words.has(unit.name);
  if (unit.kind !== 'import') return true;
  const bound = unit.tokens.slice(unit.tokens.indexOf('import') + 1).filter((token) => /^\w+$/.test(token));
  const isBare = unit.tokens.includes('*') || /^import ["']/.test(unit.text);
  return (
    isBare ||
    bound.some((name) => !/^(from|as|type|const|require|use|super|crate|std)$/.test(name) && old.words.has(name))
  );
}

export function editOf(path: string, test: string | null, before: string, after: string): TestEdit {
  return { path, test, before: shown(linesOnlyIn(before, after)), after: shown(linesOnlyIn(after, before)) };
}

/** A line that `text` has twice, and `other` once, is among them. */
export function linesOnlyIn(text: string, other: string): string[] {
  const linesOf = (whole: string): string[] => whole.split('\n').map((line) => line.trim());
  const counts = new Map<string, number>();
  for (const line of linesOf(other)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return linesOf(text).filter((line) => {
    const left = counts.get(line) ?? 0;
    counts.set(line, left - 1);
    return left <= 0 && line !== '';
  });
}

function shown(all: string[]): string[] {
  const code = all.filter((line) => !/^(#|\/\/) |^""".*"""$/.test(line));
  const lines = code.length > 0 ? code : all;
  if (lines.some((line) => line.includes('\0'))) return ['(binary)'];
  const more = lines.length > MOST_LINES ? [`(${lines.length - MOST_LINES} more lines)`] : [];
  return [...lines.slice(0, MOST_LINES).map((line) => clip(line, 160)), ...more];
}
