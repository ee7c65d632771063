import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Finding } from '../../contract/views.ts';
import { messageOf } from '../../core/errors.ts';
import { agentsOfInterest, examineAgent } from '../../execution/agents/examine.ts';
import { examineConfinement } from '../../execution/sandbox/examine.ts';
import { botTeams, doubtAboutKey, examineBot } from '../../integrations/cokacdir/examine.ts';
import { examinePulls } from '../../integrations/forges/examine.ts';
import { channelBot } from '../../platform/config/bots.ts';
import { withSecrets } from '../../platform/config/channels.ts';
import { membershipOf } from '../../platform/config/database.ts';
import { buildGate } from '../../platform/config/gate.ts';
import { refuseFaultyGate } from '../../platform/config/gate-faults.ts';
import { type GatePlace, gateOfCheckout } from '../../platform/config/gate-source.ts';
import { configFiles, loadConfig, settingPath } from '../../platform/config/load.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import type { ChannelConfig, Config } from '../../platform/config/schema.ts';
import { secretEnvironment } from '../../platform/config/secrets.ts';
import { reportTemplate, teamInstructions } from '../../platform/config/texts.ts';
import { Git } from '../../platform/git/git.ts';
import { checkoutRoot, inspectRepository } from '../../platform/git/repository.ts';
import { checkGitVersion } from '../../platform/git/version.ts';
import { diskShortage } from '../../platform/system/disk.ts';
import { type Environment, expandTilde, type Home } from '../../platform/system/home.ts';
import { version } from '../../platform/system/installation.ts';
import { findProgram } from '../../platform/system/programs.ts';
import { readTextFile } from '../../platform/system/text.ts';
import { examineDatabase } from './examine-database.ts';
import { examineMachine } from './examine-machine.ts';
import { examineOldScripts } from './examine-old-scripts.ts';
import { isPluginInstalled } from './plugin.ts';

type Verdict = [Finding['status'], string];

/** Looks and changes nothing. It starts no daemon, and asks an agent only for its version. */
export async function doctor(home: Home, cwd: string, env: Environment, isDaemonUp: boolean): Promise<Finding[]> {
  const repo = checkoutRoot(cwd);
  const git = new Git(repo, env);
  const findings: Finding[] = [];
  const examine = async (name: string, look: () => Verdict | Promise<Verdict>): Promise<void> => {
    const [status, detail] = await (async () => look())().catch((error): Verdict => ['fail', messageOf(error)]);
    findings.push({ name, status, detail });
  };

  await examine('heeler', () => [
    'ok',
    `${version} on Node ${process.versions.node}; the daemon ${isDaemonUp ? 'is running' : 'starts when needed'}`,
  ]);
  findings.push(...examineMachine(home, env));
  await examine('git', async () => ['ok', await checkGitVersion(git)]);
  await examine('repository', () => examineRepository(git));
  let config: Config | undefined;
  await examine('settings', () => {
    config = loadWithTexts(home, repo);
    return [
      'ok',
      configFiles(home, repo)
        .filter((file) => existsSync(file))
        .join(', ') || 'the defaults',
    ];
  });
  if (!config) return findings;
  const settings = config;
  await examine('disk', () => examineDisk(home, settings));
  if (membershipOf(settings) || existsSync(home.fleet))
    await examine('database', () => examineDatabase(home, settings, env, isDaemonUp));
  const { env_file: envFile } = settings;
  if (envFile) await examine('env_file', () => examineEnvFile(resolve(home.root, expandTilde(envFile))));
  if (settings.notify.length > 0) await examine('channels', () => examineChannels(home, settings, env));
  const place = { home, git, config: settings, folders: [relative(repo, cwd)] };
  await examine('gate', () => examineGate(place));
  if (settings.forge || settings.merge.via === 'pr')
    await examine('forge', async () =>
      examinePulls(home, settings, buildGate(await gateOfCheckout(place), env, [], []), git),
    );
  await examine('confinement', () => examineConfinement(home, settings, { repo, checkout: repo, gitDir: null }, env));
  const bases = [repo, home.root];
  for (const name of agentsOfInterest(settings, env, bases))
    await examine(`agent ${name}`, () => examineAgent(settings, name, env, bases));
  const bots = botTeams(settings);
  if (bots.size > 0) await examine('plugin', () => examinePlugin(env));
  for (const [name, { dir }] of Object.entries(settings.teams)) {
    if (dir === undefined && !bots.has(name)) continue;
    await examine(`team ${name}`, () => {
      const path = dir && settingPath(home, repo, dir);
      if (path && !existsSync(path)) return ['fail', `its dir is ${path}, which does not exist`];
      if (!bots.has(name)) return ['ok', `it works in ${path}`];
      return examineBot(settings, secretEnvironment(home, settings.env_file), name);
    });
  }
  const layout = Layout.of(home, settings);
  if (layout) await examine('files', () => examineFiles(layout));
  if (bots.size > 0 || settings.orchestrator || settings.notify.some(({ kind }) => kind === 'cokacdir'))
    findings.push(...(await examineOldScripts(home, repo, settings, env)));
  return findings;
}

function loadWithTexts(home: Home, repo: string): Config {
  const config = loadConfig(home, repo);
  reportTemplate(home, repo, config);
  for (const team of Object.keys(config.teams)) teamInstructions(home, repo, config, team);
  return config;
}

async function examineRepository(git: Git): Promise<Verdict> {
  const repository = await inspectRepository(git);
  if (!repository) return ['warn', `${git.cwd} is not in git, so agents would work in it directly`];
  if (!repository.head) return ['fail', `${git.cwd} has no commits yet: make a first commit`];
  const hasIdentity = (await git.attempt(['config', 'user.name'])).exit === 0 || git.env.GIT_AUTHOR_NAME;
  return [
    'ok',
    `${git.cwd}, on ${repository.branch ?? 'a detached HEAD'}${hasIdentity ? '' : '; with no git identity, commits are made as "heeler"'}`,
  ];
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

function examineFiles({ events }: Layout): Verdict {
  accessSync(nearestExisting(events), constants.W_OK);
  return ['ok', `markers are read from ${events}`];
}

function examineDisk(home: Home, { min_free_mb }: Config): Verdict {
  const shortage = diskShortage(nearestExisting(home.root), min_free_mb);
  return shortage ? ['fail', `${shortage}, so no attempt would start`] : ['ok', `state is kept in ${home.root}`];
}

function examinePlugin(env: Environment): Verdict {
  if (isPluginInstalled(env)) return ['ok', "its hooks report on cokacdir's runs"];
  return [
    'warn',
    "it is not installed, so cokacdir's runs cannot be watched, audited or stopped: `heeler install claude`",
  ];
}

function examineEnvFile(path: string): Verdict {
  if (!existsSync(path)) return ['warn', `${path} does not exist`];
  readTextFile(path);
  const isOpen = (statSync(path).mode & 0o077) !== 0;
  return isOpen ? ['warn', `${path} is open to other users: run chmod 600 on it`] : ['ok', path];
}

function doubtAboutChannel(home: Home, config: Config, env: Environment, channel: ChannelConfig): string | null {
  const { kind, command: [program] = kind === 'cokacdir' ? [kind] : [] } = withSecrets(home, config, channel);
  const doubt =
    kind === 'cokacdir' && doubtAboutKey(channelBot(config, secretEnvironment(home, config.env_file), channel));
  if (doubt) return `the orchestrator's key ${doubt}`;
  const isMissing = program && !findProgram(program, env, [home.root]);
  return isMissing ? `${program} is not installed, not on PATH or not executable` : null;
}

function examineChannels(home: Home, config: Config, env: Environment): Verdict {
  const doubts = config.notify.flatMap((channel) => doubtAboutChannel(home, config, env, channel) ?? []);
  if (doubts.length > 0) return ['warn', doubts.join('; ')];
  return [
    'ok',
    `${config.notify.map(({ name, kind }) => name ?? kind).join(', ')}; \`heeler doctor --notify\` tries them`,
  ];
}

async function examineGate(place: GatePlace): Promise<Verdict> {
  const { config, git } = place;
  const source = await gateOfCheckout(place);
  const gate = buildGate(source, git.env, [], []);
  if (config.workspace === 'worktree' && existsSync(join(git.cwd, '.git'))) refuseFaultyGate(gate, source.project);
  const { checks, setup } = gate;
  const teams = Object.values(config.teams);
  if (checks.length === 0 && teams.length > 0 && teams.every((team) => team.checks.length > 0))
    return ['ok', 'each team has checks; a task with no team is UNCHECKED unless it is given --check'];
  if (checks.length === 0)
    return ['warn', 'no check is configured, so results are UNCHECKED unless a task is given --check'];
  return ['ok', `checks: ${checks.map(({ run }) => run).join(', ')}; set-up: ${setup ?? 'none'}`];
}
