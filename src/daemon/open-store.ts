import type { Cluster } from '../cluster/cluster.ts';
import { checkMayWorkAlone, databaseUrlOf, membershipOf } from '../config/database.ts';
import type { Settings } from '../config/settings.ts';
import type { Couriers } from '../notify/couriers.ts';
import type { Daemon } from '../service/call.ts';
import { openLocalStore } from '../store/sqlite.ts';
import type { Store } from '../store/store.ts';
import type { Home } from '../system/home.ts';

export interface Opened {
  store: Store;
  joinOthers(daemon: Daemon, couriers: Couriers): Promise<Cluster | null>;
  restartDue: Daemon['restartDue'];
}

/** The one place where `database` chooses between a single machine and several. */
export async function openStore(home: Home, settings: Settings): Promise<Opened> {
  const config = settings.current(null);
  const restartDue = (): string | null =>
    membershipOf(settings.current(null)) === membershipOf(config)
      ? null
      : `the database or the host in ${home.config} has changed since the daemon started; run \`heeler down\`, then \`heeler up\``;
  // While the file has a fault, older settings stand in for it, and a complaint about those would mislead.
  const explain = (error: unknown): never => {
    settings.strict(null);
    throw error;
  };
  try {
    const url = databaseUrlOf(home, config);
    if (url === null) {
      checkMayWorkAlone(home);
      return { store: await openLocalStore(home), joinOthers: async () => null, restartDue };
    }
    const { Cluster, SharedStore } = await import('../cluster/cluster.ts');
    const store = await new SharedStore(url).open();
    return {
      store,
      joinOthers: (daemon, couriers) => Cluster.join(daemon, couriers, store, url, config).catch(explain),
      restartDue,
    };
  } catch (error) {
    return explain(error);
  }
}
