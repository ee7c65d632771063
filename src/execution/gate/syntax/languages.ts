import type { Parser, SyntaxNode } from '@lezer/common';

/** What a statement of a test file is. A `declaration` does nothing until something uses its name. */
export type Statement =
  | { kind: 'test' | 'declaration'; name: SyntaxNode }
  | { kind: 'group'; name: SyntaxNode; body: SyntaxNode }
  | { kind: 'import' | 'other' };

export interface Language {
  files: RegExp;
  load(path: string): Promise<Parser>;
  classify(node: SyntaxNode, textOf: (node: SyntaxNode) => string): Statement;
  /** Whether this node gives a name to something. */
  defines(node: SyntaxNode): boolean;
}

const OTHER = { kind: 'other' } as const;

function named(kind: 'test' | 'declaration', name: SyntaxNode | null | undefined): Statement {
  return name ? { kind, name } : OTHER;
}

function group(name: SyntaxNode | null | undefined, body: SyntaxNode | null | undefined): Statement {
  return name && body ? { kind: 'group', name, body } : OTHER;
}

const javascript: Language = {
  files: /\.[cm]?[jt]sx?$/,
  async load(path) {
    const dialect = path.endsWith('.tsx') ? 'ts jsx' : path.endsWith('ts') ? 'ts' : 'jsx';
    return (await import('@lezer/javascript')).parser.configure({ dialect });
  },
  classify(node, textOf) {
    if (node.name === 'ImportDeclaration' || /^(const|let|var) [^=]+= *require\([^()]*\)[\w.]*;?$/.test(textOf(node)))
      return { kind: 'import' };
    if (node.name.endsWith('Declaration'))
      return named('declaration', node.getChild('VariableDefinition') ?? node.getChild('TypeDefinition'));
    const call = node.name === 'ExpressionStatement' ? node.getChild('CallExpression') : null;
    const args = call?.getChild('ArgList');
    const title = args?.getChild('String') ?? args?.getChild('TemplateString');
    const callee = call?.firstChild ? textOf(call.firstChild) : '';
    if (/^(test\.)?(describe|suite|context)\b/.test(callee)) {
      const body = (args?.getChild('ArrowFunction') ?? args?.getChild('FunctionExpression'))?.getChild('Block');
      return group(title, body);
    }
    return /^(Deno\.)?(it|test|specify)\b(?!.*\.(only|before|after))/.test(callee) ? named('test', title) : OTHER;
  },
  defines: ({ name, parent }) =>
    name.endsWith('Definition') || (name === 'PropertyName' && parent?.nextSibling?.name === 'Equals'),
};

const python: Language = {
  files: /\.pyi?$/,
  load: async () => (await import('@lezer/python')).parser,
  classify(statement, textOf) {
    const node = statement.name === 'DecoratedStatement' ? statement.lastChild : statement;
    const name = node?.getChild('VariableName');
    if (node?.name === 'ImportStatement') return { kind: 'import' };
    if (!node || !name || !/^(FunctionDefinition|ClassDefinition|AssignStatement)$/.test(node.name)) return OTHER;
    const body = node.getChild('Body');
    const header = textOf(statement).slice(0, (body?.from ?? name.to) - statement.from);
    if (node.name === 'ClassDefinition' && header.includes('Test')) return group(name, body);
    if (node.name === 'FunctionDefinition' && textOf(name).startsWith('test')) return named('test', name);
    // The runner looks for these by itself.
    const isHook =
      /autouse|\b(def (set_?up|tear_?down|assert|fail|run\b|load_tests|__)|pytest_\w+|pytestmark|__test__)/i;
    return isHook.test(header) ? OTHER : named('declaration', name);
  },
  defines: ({ name, parent, prevSibling, nextSibling }) =>
    (name === 'VariableName' && /^(FunctionDefinition|ClassDefinition|ParamList)$/.test(parent?.name ?? '')) ||
    (name === 'VariableName' && parent?.name === 'AssignStatement' && !prevSibling) ||
    (name === 'PropertyName' && !nextSibling && parent?.nextSibling?.name === 'AssignOp'),
};

const go: Language = {
  files: /\.go$/,
  load: async () => (await import('@lezer/go')).parser,
  classify(node, textOf) {
    if (node.name === 'ImportDecl') return { kind: 'import' };
    const name = node.getChild('DefName') ?? node.getChild('FieldName') ?? node.lastChild?.getChild('DefName');
    if (!name || /^(init|TestMain|_|SetupTest|SetupSuite)$/.test(textOf(name))) return OTHER;
    return named(/^(Test|Fuzz|Example|Benchmark)/.test(textOf(name)) ? 'test' : 'declaration', name);
  },
  defines: ({ name, parent }) => name === 'DefName' || (name === 'FieldName' && /Decl$|Elem$/.test(parent?.name ?? '')),
};

const rust: Language = {
  files: /\.rs$/,
  load: async () => (await import('@lezer/rust')).parser,
  classify(statement, textOf) {
    const node = statement.name === 'AttributeItem' ? statement.lastChild : statement;
    const name = node?.getChild('BoundIdentifier') ?? node?.getChild('TypeIdentifier');
    if (node?.name === 'UseDeclaration') return { kind: 'import' };
    if (node?.name === 'ModItem') return group(name, node.getChild('DeclarationList'));
    const isTest = statement.getChildren('Attribute').some((each) => /^#\[(\w+::)*\w*test\w*\b/.test(textOf(each)));
    return named(isTest ? 'test' : 'declaration', name);
  },
  defines: ({ name, parent }) =>
    name === 'BoundIdentifier' ||
    /^(StructItem|EnumItem|TraitItem|TypeItem|FieldDeclaration|EnumVariant)$/.test(parent?.name ?? ''),
};

const java: Language = {
  files: /\.java$/,
  load: async () => (await import('@lezer/java')).parser,
  classify(node, textOf) {
    if (node.name === 'ImportDeclaration') return { kind: 'import' };
    const name = node.getChild('Definition') ?? node.getChild('VariableDeclarator')?.getChild('Definition');
    if (node.name === 'ClassDeclaration') return group(name, node.getChild('ClassBody'));
    const modifiers = node.getChild('Modifiers');
    const annotations = modifiers ? textOf(modifiers) : '';
    if (/@\w*Test/.test(annotations)) return named('test', name);
    return annotations.includes('@') ? OTHER : named('declaration', name);
  },
  defines: ({ name }) => name === 'Definition',
};

const LANGUAGES = [javascript, python, go, rust, java];
const LARGEST_PARSED = 1024 * 1024;
const MOST_RECENT = 16;

export interface Source {
  path: string;
  language: Language;
  top: SyntaxNode;
  text: string;
  textOf(node: SyntaxNode): string;
}

/** One inspection reads a file for several questions. These are held weakly, since an idle daemon needs none. */
let recent: WeakRef<Source>[] = [];

/** Null for a file that is very large, or in another language. */
export async function parseSource(path: string, text: string): Promise<Source | null> {
  const language = LANGUAGES.find(({ files }) => files.test(path));
  if (!language || text.length > LARGEST_PARSED) return null;
  const known = recent.map((each) => each.deref()).find((source) => source?.path === path && source.text === text);
  if (known) return known;
  const top = (await language.load(path)).parse(text).topNode;
  const source: Source = { path, language, top, text, textOf: ({ from, to }) => text.slice(from, to) };
  recent = [...recent.slice(1 - MOST_RECENT), new WeakRef(source)];
  return source;
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}
