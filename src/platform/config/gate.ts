import { normalize } from 'node:path';
import type { Check, GateConfig } from '../../core/task/checks.ts';
import { withoutSlash } from '../git/paths.ts';
import { environmentDigest } from '../system/environment.ts';
import type { Environment } from '../system/home.ts';
import type { GateSource } from './gate-source.ts';
import { nameOfCheck } from './load.ts';
import { joinSetUps } from './set-ups.ts';

/** Claude Code reads it beside CLAUDE.md, and git ignores it, so a worktree would lack it. */
const LOCAL_INSTRUCTIONS = 'CLAUDE.local.md';

/** `teamChecks` and `goals` hold commands, or the names of configured checks. */
export function buildGate(source: GateSource, env: Environment, teamChecks: string[], goals: string[]): GateConfig {
  const { config, found, project, sources } = source;
  const { gate, merge } = config;
  const checks = [...gate.checks, ...found.checks].map((check): Check => {
    const dir = withoutSlash(normalize(check.dir ?? '.'));
    const { run, paths, timeout = gate.check_timeout } = check;
    return {
      name: nameOfCheck(check),
      run,
      timeout,
      goal: false,
      ...(dir !== '.' && { dir }),
      ...(paths && { paths }),
    };
  });
  const include = (wanted: string, goal: boolean): void => {
    const known = checks.find(({ name }) => name === wanted) ?? checks.find(({ run, dir }) => run === wanted && !dir);
    if (known) known.goal ||= goal;
    else checks.push({ name: wanted, run: wanted, timeout: gate.check_timeout, goal });
  };
  for (const check of teamChecks) include(check, false);
  for (const goal of goals) include(goal, true);
  const hasLocalInstructions = project.files.get(LOCAL_INSTRUCTIONS) === null;
  return {
    setup: joinSetUps([found.setup, config.setup]) || null,
    setupTimeout: config.setup_timeout,
    copy: [...config.copy, ...(hasLocalInstructions ? [LOCAL_INSTRUCTIONS] : [])],
    checks: checks.map((check) => (check.goal ? { ...check, paths: undefined } : check)),
    protect: gate.protect,
    tests: gate.tests,
    requiresProof: gate.proof === 'require',
    reviewer: gate.reviewer ?? null,
    maxFailures: gate.max_failures,
    mergeVia: merge.via,
    landing: merge.style === 'squash' ? { hooks: merge.hooks, sign: merge.sign, signoff: merge.signoff } : undefined,
    remote: merge.remote,
    ...source.route,
    tools: found.tools,
    sources,
    environment: environmentDigest(env),
  };
}
