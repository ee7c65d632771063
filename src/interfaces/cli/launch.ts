import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { Home, PRIVATE_FILE } from '../../platform/system/home.ts';

// The `heeler` bin. It runs the CLI from V8's code cache, which saves a tenth of a command's time. Node does this by
// itself only from version 22.

const home = Home.of(process.env);
const filename = join(__dirname, 'cli.cjs');
// V8 checks a cache only against the length of the source.
const cache = join(home.cache, `cli-${process.version}-${statSync(filename).ctimeMs}`);
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(`(function (require, __dirname) {${readFileSync(filename, 'utf8')}\n})`, {
  filename,
  cachedData,
});

// Only in a home that a daemon has made its own.
if (!cachedData && existsSync(home.lock)) process.on('exit', keepCache);
script.runInThisContext()(require, __dirname);

/** At exit, when the functions that a command needs have been compiled. */
function keepCache(): void {
  try {
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { ...PRIVATE_FILE, flush: true });
    renameSync(`${cache}.${process.pid}`, cache);
  } catch {
    // There is no room for it. The next command tries again.
  }
}
