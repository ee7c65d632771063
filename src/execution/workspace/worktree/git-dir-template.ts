import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Git, Settings } from '../../../platform/git/git.ts';

/** Git then tells whoever pushes that this is no repository. */
const NO_PUSH = '/dev/null/heeler lets no task push/';
const COPIED = ['shallow', 'info/exclude', 'info/attributes'];

interface ConfigEntry {
  file: string;
  key: string;
  value: string;
}

/** What a private git directory starts with, as read from the user's. */
export interface Template {
  gitDir: string;
  refs: { name: string; commit: string; pointsTo: string }[];
  config: ConfigEntry[];
}

/** `namespaces` are the folders of refs to copy. */
export async function readTemplate(repository: Git, gitDir: string, namespaces: string[]): Promise<Template> {
  const [refs, config] = await Promise.all([
    repository.lines(['for-each-ref', '--format=%(objectname) %(refname) %(symref)', ...namespaces]),
    repository.run(['config', '--list', '--show-origin', '-z']),
  ]);
  return {
    gitDir,
    refs: refs
      .map((line) => line.split(' '))
      .map(([commit = '', name = '', pointsTo = '']) => ({ name, commit, pointsTo })),
    config: [...config.matchAll(/(?<=^|\0)file:([^\0]*)\0([^\n\0]*)\n?([^\0]*)/g)].map(
      ([, file = '', key = '', value = '']) => ({ file: resolve(repository.cwd, file), key, value }),
    ),
  };
}

/** Makes all of a git directory but its HEAD and index. It borrows the user's objects, and shares nothing else. */
export function writeGitDir(path: string, template: Template, settings: Settings): void {
  const { gitDir, refs } = template;
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  };
  for (const dir of ['refs', 'hooks', 'info']) mkdirSync(join(path, dir), { recursive: true });
  write('objects/info/alternates', `${join(gitDir, 'objects')}\n`);
  write('config', configOf(template, settings));
  write('packed-refs', refs.map(({ name, commit, pointsTo }) => (pointsTo ? '' : `${commit} ${name}\n`)).join(''));
  for (const { name, pointsTo } of refs) if (pointsTo) write(name, `ref: ${pointsTo}\n`);
  for (const name of COPIED.filter((each) => existsSync(join(gitDir, each))))
    cpSync(join(gitDir, name), join(path, name), { recursive: true, dereference: true });

  // They are copied, because installers write there.
  const hooks = hooksInside(template) ?? join(gitDir, 'hooks');
  for (const name of existsSync(hooks) ? readdirSync(hooks).filter((each) => !each.endsWith('.sample')) : [])
    cpSync(join(hooks, name), join(path, 'hooks', name), { recursive: true, verbatimSymlinks: true });
}

function configOf(template: Template, settings: Settings): string {
  const { gitDir, config } = template;
  const format = valuesOf(config, /^extensions\.objectformat$/).at(-1);
  // Git would test their conditions, such as `gitdir:~/work/`, against this new directory.
  const conditional = config.filter(({ file }, index) => {
    const before = config[index - 1];
    return before?.key.startsWith('includeif.') && before.file !== file;
  });
  const urls = valuesOf(config, /^remote\..*\.url$/);
  const pushUrls = valuesOf(config, /^remote\..*\.pushurl$/).filter((url) => !urls.includes(url));
  const lines = [
    entry('core.repositoryFormatVersion', format ? '1' : '0'),
    format ? entry('extensions.objectFormat', format) : '',
    `[url ${quote(NO_PUSH)}]\n\tpushInsteadOf = ""\n`,
    ...pushUrls.map((url) => `\tinsteadOf = ${quote(url)}\n`),
    ...[...conditional.map(({ file }) => file), join(gitDir, 'config')].map((file) => entry('include.path', file)),
    ...Object.entries({ ...settings, ...OWN_SETTINGS }).map(([key, value]) => entry(key, String(value))),
    hooksInside(template) ? entry('core.hooksPath', '.git/hooks') : '',
  ];
  return lines.join('');
}

const OWN_SETTINGS: Settings = { 'core.logAllRefUpdates': true, 'gc.auto': '0', 'maintenance.auto': false };

/** The folder of hooks, if a setting names one in the user's git directory. */
function hooksInside({ gitDir, config }: Template): string | undefined {
  const path = valuesOf(config, /^core\.hookspath$/).at(-1);
  return path?.startsWith(`${gitDir}/`) ? path : undefined;
}

function valuesOf(config: ConfigEntry[], keys: RegExp): string[] {
  return config.filter(({ key }) => keys.test(key)).map(({ value }) => value);
}

function entry(key: string, value: string): string {
  const [section, name] = key.split('.');
  return `[${section}]\n\t${name} = ${quote(value)}\n`;
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
