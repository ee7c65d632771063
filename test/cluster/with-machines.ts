import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { freePort } from '../../src/platform/system/port.ts';
import { Machines } from '../support/machines.ts';
import { Postgres } from '../support/postgres.ts';

/** Gives a suite one server, and each of its tests a fleet with a database of its own. */
export function withMachines() {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = new Postgres(await freePort());
  });
  afterAll(() => postgres.destroy());
  return {
    server: () => postgres,
    machines(settings = {}, names = ['a', 'b']) {
      const made = new Machines(postgres.createDatabase(), names, settings);
      onTestFinished(() => made.destroy());
      return made;
    },
  };
}
