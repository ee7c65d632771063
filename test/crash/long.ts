import { parseArgs } from 'node:util';
import { freePort } from '../../src/platform/system/port.ts';
import { Postgres } from '../support/postgres.ts';
import { storm } from './storm.ts';

const KILLS_PER_STORM = 50;

const { values } = parseArgs({
  options: {
    kills: { type: 'string', default: '1000' },
    from: { type: 'string', default: '1' },
    postgres: { type: 'boolean' },
  },
});
const storms = Math.ceil(Number(values.kills) / KILLS_PER_STORM);
const server = values.postgres ? new Postgres(await freePort()) : undefined;
process.on('exit', () => server?.destroy());
let tasks = 0;
for (let done = 0; done < storms; done++) {
  tasks += (await storm(Number(values.from) + done, KILLS_PER_STORM, server?.createDatabase())).tasks;
  console.log(`${(done + 1) * KILLS_PER_STORM} kills over ${tasks} tasks, and no promise broken`);
}
