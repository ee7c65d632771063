import { text } from 'node:stream/consumers';
import { BadInput, messageOf, Refusal } from '../core/errors.ts';
import { moveHome, refuseUnlessEmpty } from '../integrations/cluster/move.ts';
import { SharedStore } from '../integrations/cluster/shared-store.ts';
import { DATABASE_URL } from '../platform/config/schema.ts';
import { Home } from '../platform/system/home.ts';
import { allowSlowHandshakes } from '../platform/system/network.ts';
import { lockHome } from './lock.ts';

// `heeler migrate` and `heeler doctor` run this in the home, with the URL on standard input.
try {
  allowSlowHandshakes();
  const [home, url] = [new Home(process.cwd()), await text(process.stdin)];
  if (!DATABASE_URL.form.test(url)) throw new BadInput(`--to ${DATABASE_URL.help}`);
  const store = new SharedStore(url);
  if (process.argv[2] === 'examine') process.stdout.write(await store.examine());
  else await refuseUnlessEmpty(store.name, (await store.open()).database);
  if (process.argv[2] === 'move') {
    const lock = lockHome(home);
    if (!lock) throw new Refusal('another command has started the daemon again; nothing was copied');
    process.stdout.write(JSON.stringify(await moveHome(home, store)));
    lock.release();
  }
  await store.database.destroy();
} catch (error) {
  process.stderr.write(messageOf(error), () => process.exit(error instanceof BadInput ? 2 : 1));
}
