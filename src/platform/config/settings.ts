import { statSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../../core/errors.ts';
import { digest, readJson, writeJson } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { ACP_AGENTS } from './agent-kinds.ts';
import { agentsInUse, configFiles, defaultConfig, loadConfig } from './load.ts';
import type { Config } from './schema.ts';

/** Many editors empty a file before they write it. */
const SAVING_MS = 1_000;

interface Reading {
  stamp: string;
  /** What the files say, or why they cannot be read. */
  declared: Config | BadInput;
  /** The last good settings, with every agent that has ever been in them. */
  working: Config;
}

/**
 * The configuration as it stands now. A file that is half edited, or gone with a change of branch, must not stop
 * work that is under way, so what was last known stands in for it, across restarts too.
 */
export class Settings {
  private readonly readings = new Map<string | null, Reading>();
  /** Those read since the daemon last waited for anything. A tick asks once for each run. */
  private readonly justRead = new Map<string | null, Config>();

  constructor(private readonly home: Home) {}

  /** For work under way. A null `repo` gives the fleet's settings. */
  current(repo: string | null): Config {
    if (this.justRead.size === 0) queueMicrotask(() => this.justRead.clear());
    const config = this.justRead.get(repo) ?? this.read(repo, true).working;
    this.justRead.set(repo, config);
    return config;
  }

  /** For new work, which must not be accepted on stale settings. */
  strict(repo: string | null): Config {
    const { declared } = this.read(repo, false);
    if (declared instanceof BadInput) throw declared;
    return declared;
  }

  /** Without the many built-in ACP agents, unless the settings use them. */
  agentNames(repo: string): string[] {
    const { declared, working } = this.read(repo, true);
    const config = declared instanceof BadInput ? working : declared;
    const isUsed = (name: string): boolean =>
      Boolean(config.agents[name]?.command) || agentsInUse(config).includes(name);
    return Object.keys(config.agents).filter((name) => !ACP_AGENTS.has(name) || isUsed(name));
  }

  faults(repos: Iterable<string>): string[] {
    const readings = [null, ...repos].map((repo) => this.read(repo, true).declared);
    return [...new Set(readings.flatMap((declared) => (declared instanceof BadInput ? declared.message : [])))];
  }

  private read(repo: string | null, mayLag: boolean): Reading {
    const files = configFiles(this.home, repo).map((file) => statSync(file, { throwIfNoEntry: false }));
    const stamp = files.map((stats) => stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`).join();
    const isBeingSaved = files.some((stats) => stats?.size === 0 && Math.abs(Date.now() - stats.ctimeMs) < SAVING_MS);
    const known = this.readings.get(repo);
    if (known && (known.stamp === stamp || (isBeingSaved && mayLag))) return known;
    const reading = { stamp, ...this.load(repo, known) };
    this.readings.set(repo, reading);
    this.justRead.delete(repo);
    return reading;
  }

  private load(repo: string | null, known: Reading | undefined): Omit<Reading, 'stamp'> {
    // It may hold an agent's `env`, so it lies with the secrets.
    const lastGood = join(this.home.secrets, `config+${digest(repo ?? '').slice(0, 16)}.json`);
    const before = known?.working ?? { ...defaultConfig(), ...readJson<Config>(lastGood) };
    try {
      const declared = loadConfig(this.home, repo);
      const working = { ...declared, agents: { ...before.agents, ...declared.agents } };
      remember(lastGood, working);
      return { declared, working };
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      return { declared: error, working: before };
    }
  }
}

function remember(file: string, config: Config): void {
  try {
    writeJson(file, config);
  } catch {
    // A full disk must not hide the very setting that the user has just changed.
  }
}
