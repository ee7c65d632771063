import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { acp } from './acp.ts';
import { wake } from './cokacdir.ts';
import { confinement } from './confinement.ts';
import { dashboard, diff } from './dashboard.ts';
import { replay } from './evidence/replay.ts';
import { report } from './evidence/report.ts';
import { forge } from './forge.ts';
import { failover, fleets, handover } from './hosts.ts';
import { idle, replace, stall, start, status } from './latency.ts';
import { markers } from './markers.ts';
import { FIGURES_HEAD, type Figure, row } from './measure.ts';
import { night } from './night/night.ts';
import { hook, notice, records } from './orchestration.ts';
import { compare } from './peers/compare.ts';
import { formats } from './plans.ts';
import { growth } from './scale/growth.ts';
import { crowd, files, flood, plan } from './scale/loads.ts';
import { soak } from './scale/soak.ts';
import { search } from './search.ts';
import { drain } from './throughput.ts';
import { warm } from './warm.ts';

/** Returns its figures, or a table of its own. */
type Benchmark = (options: { size?: number }) => Promise<Figure[] | string>;

const BENCHMARKS: Record<string, Benchmark> = {
  status,
  start,
  confinement,
  warm,
  report,
  acp,
  replace,
  stall,
  idle,
  drain,
  notice,
  markers,
  wake,
  hook,
  records,
  dashboard,
  diff,
  search,
  forge,
};
const SCALE: Record<string, Benchmark> = { crowd, plan, formats, files, flood, soak, growth };
/** These need PostgreSQL, and run only by name. */
const HOSTS: Record<string, Benchmark> = { handover, failover, fleets };

const { values, positionals } = parseArgs({
  options: {
    peers: { type: 'boolean' },
    scale: { type: 'boolean' },
    night: { type: 'boolean' },
    'no-clones': { type: 'boolean' },
    setup: { type: 'string' },
    size: { type: 'string' },
    replay: { type: 'string' },
    check: { type: 'string' },
    cheats: { type: 'string', default: '3' },
  },
  allowPositionals: true,
});
const size = values.size === undefined ? undefined : Number(values.size);
if (size !== undefined && !(Number.isInteger(size) && size > 0)) throw new Error('--size takes a whole number');

console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}\n`);
if (values.peers) await compare(positionals);
else if (values.night) await night(positionals, { ...values, size, clones: !values['no-clones'] });
else if (values.replay) await replay(values.replay, values.check ?? 'npm test', size ?? 60, Number(values.cheats));
else {
  const all = { ...BENCHMARKS, ...SCALE, ...HOSTS };
  const names = positionals.length > 0 ? positionals : Object.keys(values.scale ? SCALE : BENCHMARKS);
  const unknown = names.find((name) => !all[name]);
  if (unknown) throw new Error(`${unknown} is none of ${Object.keys(all).join(', ')}`);
  console.log(FIGURES_HEAD);
  for (const name of names) {
    const result = await all[name]({ size });
    console.log(typeof result === 'string' ? `\n${result}\n` : result.map(row).join('\n'));
  }
}
