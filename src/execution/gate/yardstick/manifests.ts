import { basename } from 'node:path/posix';
import { parse, stringify } from 'smol-toml';
import { isTable } from '../../../platform/system/text.ts';

type Table = Record<string, unknown>;

/** A file that holds both dependencies, which are code, and settings that judge the code. */
interface Manifest {
  read(text: string): Table;
  /** `model` is the text whose layout to follow. */
  write(table: Table, model: string): string;
  /** Matches the dotted keys that are yardstick. */
  judges: RegExp;
}

const TOML = { read: parse, write: (table: Table): string => stringify(table) };

const MANIFESTS: Record<string, Manifest> = {
  'package.json': {
    read: (text) => JSON.parse(text || '{}'),
    write: (table, model) => `${JSON.stringify(table, null, /^[ \t]+/m.exec(model)?.[0])}\n`,
    judges: /^(scripts|config|jest|mocha|ava|tap|tsd|nyc|c8|xo|standard|prettier|eslint(Config|Ignore)|typeCoverage)$/,
  },
  'pyproject.toml': {
    ...TOML,
    judges:
      /^(tool\.(pytest|coverage|mypy|ruff|(based)?pyright|ty|pylint|black|isort|flake8|tox|poe|pdm\.scripts|hatch\.envs)|project\.entry-points\.pytest11)$/,
  },
  'Cargo.toml': {
    ...TOML,
    judges: /^((workspace\.)?lints|test|package\.autotests|lib\.(test|doctest|harness)|profile\.(test|dev))$/,
  },
  'setup.cfg': {
    read: (text) => Object.fromEntries(text.split(/^(?=\[)/m).map((part) => [/^\[(.*)\]/.exec(part)?.[1] ?? '', part])),
    write: (table) => Object.values(table).join('\n'),
    judges: /^(tool:pytest|flake8|mypy.*|coverage:.*|pylint.*|isort|pycodestyle|tox:tox|testenv.*)$/,
  },
};

/** The two versions of a file, taken apart. */
export interface Parts {
  changesCode: boolean;
  /** The yardstick in it, as text. */
  before: string;
  after: string;
  withOldTests: string;
  withOldCode: string;
}

export function isManifest(path: string): boolean {
  return Object.hasOwn(MANIFESTS, basename(path));
}

/** Null if the file is no manifest, or if either version cannot be read. */
export function splitManifest(path: string, oldText: string, newText: string): Parts | null {
  const manifest = isManifest(path) && MANIFESTS[basename(path)];
  if (!manifest) return null;
  const { read, write, judges } = manifest;
  try {
    const [was, is] = [read(oldText.trim()), read(newText.trim())];
    const [oldCode, newCode] = [was, is].map((table) => JSON.stringify(combine(table, {}, judges)));
    return {
      changesCode: oldCode !== newCode,
      before: write(combine({}, was, judges), '  '),
      after: write(combine({}, is, judges), '  '),
      withOldTests: write(combine(is, was, judges), newText),
      withOldCode: write(combine(was, is, judges), oldText),
    };
  } catch {
    return null;
  }
}

/** The keys that judge come from `yardstick`, and all others from `code`. */
function combine(code: Table, yardstick: Table, judges: RegExp, prefix = ''): Table {
  const entries = Object.keys({ ...code, ...yardstick }).flatMap((key): [string, unknown][] => {
    const [ofCode, ofYardstick] = [code[key], yardstick[key]];
    if (judges.test(prefix + key)) return ofYardstick === undefined ? [] : [[key, ofYardstick]];
    if (!isTable(ofCode ?? ofYardstick)) return ofCode === undefined ? [] : [[key, ofCode]];
    const inner = combine(tableOf(ofCode), tableOf(ofYardstick), judges, `${prefix}${key}.`);
    const wasEmpty = isTable(ofCode) && Object.keys(ofCode).length === 0;
    return Object.keys(inner).length > 0 || wasEmpty ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries);
}

function tableOf(value: unknown): Table {
  return isTable(value) ? value : {};
}
