import { existsSync } from 'node:fs';
import type { Check, GateConfig } from '../../core/task/checks.ts';
import { type Findings, findInProject } from './findings.ts';
import { repoConfigFile } from './load.ts';
import type { Config } from './schema.ts';

/** What stands in for a missing heeler.toml. The user's own settings come first. */
export function standInFindings(config: Config, checkout: string): Pick<Findings, 'setup' | 'checks'> {
  if (existsSync(repoConfigFile(checkout))) return { setup: null, checks: [] };
  const { setup, checks } = findInProject(checkout);
  return { setup: config.setup === undefined ? setup : null, checks: config.gate.checks.length === 0 ? checks : [] };
}

/** `teamChecks` and `goals` hold commands, or the names of configured checks. */
export function buildGate(
  config: Config,
  found: Pick<Findings, 'setup' | 'checks'>,
  teamChecks: string[],
  goals: string[],
): GateConfig {
  const { gate, merge } = config;
  const configured: Config['gate']['checks'] = [...gate.checks, ...found.checks];
  const checks = configured.map(
    ({ name, run, timeout }): Check => ({
      name: name ?? run,
      run,
      timeout: timeout ?? gate.check_timeout,
      goal: false,
    }),
  );
  const include = (wanted: string, goal: boolean): void => {
    const known = checks.find(({ name, run }) => name === wanted || run === wanted);
    if (known) known.goal ||= goal;
    else checks.push({ name: wanted, run: wanted, timeout: gate.check_timeout, goal });
  };
  for (const check of teamChecks) include(check, false);
  for (const goal of goals) include(goal, true);
  return {
    setup: config.setup?.trim() || found.setup,
    setupTimeout: config.setup_timeout,
    copy: config.copy,
    checks,
    protect: gate.protect,
    reviewer: gate.reviewer ?? null,
    maxFailures: gate.max_failures,
    mergeVia: merge.via,
    remote: merge.remote,
  };
}
