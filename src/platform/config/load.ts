import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BadInput, messageOf } from '../../core/errors.ts';
import { expandTilde, type Home } from '../system/home.ts';
import { isTable, readTextFile } from '../system/text.ts';
import { ACP_AGENTS, BUILT_IN_AGENTS } from './agent-kinds.ts';
import { checkChannel } from './channels.ts';
import type { CheckConfig } from './schema.ts';
import { type Config, configSchema, FLEET_KEYS } from './schema.ts';
import { named, parseToml, validate } from './validate.ts';

type Table = Record<string, unknown>;

export function repoConfigFile(repo: string): string {
  return join(repo, 'heeler.toml');
}

export function configFiles(home: Home, repo: string | null): string[] {
  return repo === null ? [home.config] : [home.config, repoConfigFile(repo)];
}

/** A heeler.toml that is not read from the checkout. */
export interface ConfigText {
  file: string;
  text: string;
}

/** The user's settings, with the repository's laid over them. `instead` takes the place of the repository's file. */
export function loadConfig(home: Home, repo: string | null, instead?: ConfigText): Config {
  const present = configFiles(home, instead ? null : repo).filter((file) => existsSync(file));
  const texts = [...present.map((file) => ({ file, text: readTextFile(file) })), ...(instead ? [instead] : [])];
  const files = texts.map(({ file }) => file);
  const layers = texts.map((text) => readLayer(text, text.file === home.config ? null : home));
  const builtIn = {
    agents: Object.fromEntries(BUILT_IN_AGENTS.map((kind) => [kind, { kind }])),
    // Whoever names a forge does not expect work to be merged behind its back.
    merge: layers.some((layer) => 'forge' in layer) ? { via: 'pr' } : {},
  };
  const config = validate(configSchema, layers.reduce(overlay, builtIn), files.join(' with '));
  for (const name of ACP_AGENTS.keys()) config.agents[name] = { kind: 'acp', env: {}, ...config.agents[name] };
  try {
    config.notify.forEach(checkChannel);
    // The user's file may name an agent that each repository defines in its own way.
    if (repo !== null) checkReferences(config);
  } catch (error) {
    throw new BadInput(`${files.join(' with ')}: ${messageOf(error)}`);
  }
  return config;
}

export function defaultConfig(): Config {
  return validate(configSchema, {}, 'the defaults');
}

export function readLayer({ file, text }: ConfigText, homeAbove: Home | null): Table {
  const layer = parseToml(text.replace(/^\uFEFF/, ''), file);
  validate(configSchema, layer, file);
  const fleetKey = homeAbove && FLEET_KEYS.find((key) => key in layer);
  if (fleetKey)
    throw new BadInput(`${file}: "${fleetKey}" is a setting of the whole fleet; move it to ${homeAbove.config}`);
  return layer;
}

function overlay(under: Table, over: Table): Table {
  const merged = Object.entries(over).map(([key, value]) => {
    const below = under[key];
    return [key, isTable(below) && isTable(value) ? overlay(below, value) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

export function nameOfCheck({ name, run, dir }: CheckConfig): string {
  return name ?? (dir === undefined ? run : `${dir}:${run}`);
}

function checkReferences({ agent, agents, teams, gate }: Config): void {
  for (const [name, { kind, command }] of Object.entries(agents)) {
    if (!kind) throw new BadInput(`agents.${name}.kind is missing`);
    const needsCommand = kind === 'command' || (kind === 'acp' && !ACP_AGENTS.has(name));
    if (!command && needsCommand) throw new BadInput(`agents.${name}.command is missing`);
  }
  const fallbacks = Object.values(agents).map((entry) => entry.fallback);
  for (const name of [agent, gate.reviewer, ...fallbacks, ...Object.values(teams).map((team) => team.agent)]) {
    if (name !== undefined) named(agents, name, 'agent');
  }
  if (gate.reviewer !== undefined && agents[gate.reviewer]?.kind === 'cokacdir')
    throw new BadInput('gate.reviewer cannot be of kind cokacdir, which gives no verdict');
  const checkNames = gate.checks.map((check) => nameOfCheck(check));
  const twice = checkNames.find((name, index) => checkNames.indexOf(name) !== index);
  if (twice) throw new BadInput(`two of gate.checks are named "${twice}"`);
}

/** A path in a setting is taken from the repository or, if it is not there but under HEELER_HOME, from that. */
export function settingPath(home: Home, repo: string, path: string): string {
  const candidates = [repo, home.root].map((base) => resolve(base, expandTilde(path)));
  return candidates.find((candidate) => existsSync(candidate)) ?? (candidates[0] as string);
}

/** The agents that these settings give work to. */
export function agentsInUse({ agent, gate, teams }: Config): (string | undefined)[] {
  return [agent, gate.reviewer, ...Object.values(teams).map((team) => team.agent)];
}
