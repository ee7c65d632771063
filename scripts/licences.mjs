import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The packages of which esbuild put at least one byte into a bundle, by name. */
export function packagesIn(metafiles) {
  const files = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  // A plugin's namespace may stand before the path.
  const dirs = files.flatMap(([path]) => /node_modules\/(.*node_modules\/)?(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(dirs)]
    .map((dir) => ({ ...JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8')), dir }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

export function licenceNotices(packages) {
  return ['heeler is built with these packages, each under its own licence.', ...packages.map(noticeOf)].join(
    `\n\n${'='.repeat(80)}\n`,
  );
}

function noticeOf({ name, version, license, author, dir }) {
  const files = readdirSync(dir).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = files.map((file) => readFileSync(join(dir, file), 'utf8').trim());
  const credit = `The package has no licence file. Its author is ${author?.name ?? author ?? 'not named'}.`;
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [credit])].join('\n\n');
}
