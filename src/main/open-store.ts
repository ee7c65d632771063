import type { Membership } from '../app/membership.ts';
import { singleHost } from '../app/membership.ts';
import type { Services } from '../app/operations/services.ts';
import type { ClusterParts } from '../integrations/cluster/cluster.ts';
import { checkMayWorkAlone, databaseUrlOf, membershipOf } from '../platform/config/database.ts';
import type { Settings } from '../platform/config/settings.ts';
import { openLocalStore } from '../platform/store/sqlite.ts';
import type { Store } from '../platform/store/store.ts';
import type { Clock } from '../platform/system/clock.ts';
import type { Home } from '../platform/system/home.ts';

export interface Opened {
  store: Store;
  openMembership(parts: ClusterParts): Promise<Membership>;
  restartDue: Services['restartDue'];
}

/** The one place where `database` chooses between a single machine and several. */
export async function openStore(home: Home, settings: Settings, clock: Clock): Promise<Opened> {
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
      return {
        store: await openLocalStore(home, clock),
        openMembership: async ({ performer }) => singleHost(home, performer),
        restartDue,
      };
    }
    const { Cluster, SharedStore } = await import('../integrations/cluster/cluster.ts');
    const store = await new SharedStore(url).open();
    return {
      store,
      openMembership: (parts) => Cluster.open(parts, store, url, config).catch(explain),
      restartDue,
    };
  } catch (error) {
    return explain(error);
  }
}
