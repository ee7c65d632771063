import { statSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../core/errors.ts';
import { digest, readJson, writeJson } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { configFiles, defaultConfig, loadConfig } from './load.ts';
import type { Config } from './schema.ts';

interface Reading {
  stamp: string;
  config: Config;
  fault: BadInput | null;
}

/**
 * The configuration as it stands now. A file that is half edited or gone must not stop work that is under way, so
 * the last good reading stands in for it, across restarts too.
 */
export class Settings {
  private readonly readings = new Map<string | null, Reading>();

  constructor(private readonly home: Home) {}

  /** For work under way. A null `repo` gives the fleet's settings. */
  current(repo: string | null): Config {
    return this.read(repo).config;
  }

  /** For new work, which must not be accepted on stale settings. */
  strict(repo: string | null): Config {
    const { config, fault } = this.read(repo);
    if (fault) throw fault;
    return config;
  }

  faults(repos: Iterable<string>): string[] {
    return [...new Set([null, ...repos].flatMap((repo) => this.read(repo).fault?.message ?? []))];
  }

  private read(repo: string | null): Reading {
    const stamp = configFiles(this.home, repo)
      .map((file) => statSync(file, { throwIfNoEntry: false }))
      .map((stats) => stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`)
      .join();
    const known = this.readings.get(repo);
    if (known?.stamp === stamp) return known;
    const reading = { stamp, ...this.load(repo, known) };
    this.readings.set(repo, reading);
    return reading;
  }

  private load(repo: string | null, known: Reading | undefined): Omit<Reading, 'stamp'> {
    // It may hold an agent's `env`, so it lies with the secrets.
    const lastGood = join(this.home.secrets, `config+${digest(repo ?? '').slice(0, 16)}.json`);
    try {
      const config = loadConfig(this.home, repo);
      remember(lastGood, config);
      return { config, fault: null };
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      return { config: known?.config ?? { ...defaultConfig(), ...readJson<Config>(lastGood) }, fault: error };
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
