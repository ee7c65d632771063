import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { agentsOfInterest, examineAgent } from '../agents/examine.ts';
import { channelBot, teamBot } from '../config/bots.ts';
import { channelEnvironment, withSecrets } from '../config/channels.ts';
import { membershipOf } from '../config/database.ts';
import { buildGate, standInFindings } from '../config/gate.ts';
import { configFiles, loadConfig } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { reportTemplate, teamInstructions } from '../config/texts.ts';
import { messageOf } from '../core/errors.ts';
import { Layout } from '../files/layout.ts';
import { Git } from '../git/git.ts';
import { checkoutRoot, inspectRepository } from '../git/repository.ts';
import { diskShortage } from '../system/disk.ts';
import type { Environment, Home } from '../system/home.ts';
import { version } from '../system/installation.ts';
import { examineDatabase } from './examine-database.ts';

export interface Finding {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
}

type Verdict = [Finding['status'], string];

/** Looks and changes nothing. It starts neither the daemon nor any agent. */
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
  await examine('git', async () => ['ok', await git.run(['--version'])]);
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
  if (settings.notify.length > 0) await examine('channels', () => examineChannels(home, settings));
  await examine('gate', () => examineGate(settings, repo));
  const bases = [repo, home.root];
  for (const name of agentsOfInterest(settings, env, bases))
    await examine(`agent ${name}`, () => examineAgent(settings, name, env, bases));
  for (const [name, team] of Object.entries(settings.teams)) {
    const agent = settings.agents[team.agent ?? settings.agent];
    if (agent?.kind !== 'cokacdir') continue;
    await examine(`team ${name}`, () => {
      const { chat } = teamBot(settings, channelEnvironment(home, settings.env_file), name, agent);
      return ['ok', `it has a key, and works in chat ${chat}`];
    });
  }
  const layout = Layout.of(home, settings);
  if (layout) await examine('files', () => examineFiles(layout));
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

function examineChannels(home: Home, config: Config): Verdict {
  for (const channel of config.notify) {
    withSecrets(home, config, channel);
    if (channel.kind === 'cokacdir') channelBot(config, channelEnvironment(home, config.env_file), channel);
  }
  return [
    'ok',
    `${config.notify.map(({ name, kind }) => name ?? kind).join(', ')}; \`heeler doctor --notify\` tries them`,
  ];
}

function examineGate(config: Config, repo: string): Verdict {
  const { checks, setup } = buildGate(config, standInFindings(config, repo), [], []);
  if (checks.length === 0)
    return ['warn', 'no check is configured, so results are UNCHECKED unless a task is given --check'];
  return ['ok', `checks: ${checks.map(({ run }) => run).join(', ')}; set-up: ${setup ?? 'none'}`];
}
