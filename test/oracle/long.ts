import { parseArgs } from 'node:util';
import { compare, isInstalled, PROJECTS } from './compare.ts';

// npm run oracle -- --changes 100 --seed 1 npm go. With KEEP=1 it keeps the files.

const { values, positionals } = parseArgs({
  options: { changes: { type: 'string', default: '100' }, seed: { type: 'string', default: '1' } },
  allowPositionals: true,
});
for (const name of positionals.length > 0 ? positionals : Object.keys(PROJECTS)) {
  if (!isInstalled(PROJECTS[name])) {
    console.log(`${name}: not installed`);
    continue;
  }
  const { endings, differences } = await compare(PROJECTS[name], Number(values.seed), Number(values.changes));
  const counts = [...new Set(endings)].map((ending) => `${endings.filter((each) => each === ending).length} ${ending}`);
  console.log([...differences, `${name}: ${counts.join(', ')}; ${differences.length} differences`].join('\n\n'));
  if (differences.length > 0) process.exitCode = 1;
}
