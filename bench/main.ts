import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { idle, replace, stall, start, status } from './latency.ts';
import { row } from './measure.ts';
import { hook, notice, records } from './orchestration.ts';
import { batch, drain } from './throughput.ts';

const BENCHMARKS = { status, start, replace, stall, idle, batch, drain, notice, hook, records };

const { values, positionals } = parseArgs({ options: { peers: { type: 'boolean' } }, allowPositionals: true });
console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}\n`);
console.log('| Figure | Median (10th to 90th percentile) | Beside | Ratio | Target | |\n|---|---|---|---|---|---|');
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  for (const figure of await BENCHMARKS[name](values)) console.log(row(figure));
}
