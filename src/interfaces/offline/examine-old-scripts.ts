import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Finding } from '../../contract/views.ts';
import { oneLine } from '../../core/text/format.ts';
import { wordInFile } from '../../execution/sessions/payload.ts';
import { isOrchestratorTeam } from '../../platform/config/bots.ts';
import { settingPath } from '../../platform/config/load.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import type { Config } from '../../platform/config/schema.ts';
import { configuredTeam } from '../../platform/config/teams.ts';
import { execute } from '../../platform/system/execute.ts';
import { readIfPresent } from '../../platform/system/files.ts';
import { type Environment, expandTilde, type Home, userHome } from '../../platform/system/home.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { isTable, parseJson } from '../../platform/system/text.ts';
import { claudeFolder } from './plugin.ts';
import { systemdFolder } from './service-manager.ts';

/** What a script mentions if it does a job that is now heeler's. */
const OLD_JOB = /heartbeat|audit-trail|retry-counters|task-timers|watchdog-deaths|done-protocol|\.done\b|\.task_id\b/i;
const LARGEST_SCRIPT = 1024 * 1024;

interface ClaudeSettings {
  disableAllHooks?: boolean;
  hooks?: unknown;
}

/** What a move from scripts to heeler may have left behind or left undone, each with what to do about it. */
export async function examineOldScripts(
  home: Home,
  repo: string,
  config: Config,
  env: Environment,
): Promise<Finding[]> {
  const orchestrator = config.orchestrator && resolve(home.root, expandTilde(config.orchestrator.dir));
  const layout = Layout.of(home, config);
  const teams = Object.values(config.teams).flatMap(({ dir }) => (dir ? settingPath(home, repo, dir) : []));
  const dirs = [...new Set([...teams, orchestrator ?? [], layout ? dirname(layout.root) : [], repo].flat())];
  const problems = {
    orchestrator: orchestratorProblems(config, orchestrator),
    '.task_id': dirs.flatMap(oldTaskId),
    '.bot-team': dirs.flatMap((dir) => unknownTeam(config, dir)),
    hooks: claudeSettingsFiles(dirs, env).flatMap(oldHooks),
    scripts: [...(await oldCronJobs(env)), ...oldServices(env)],
  };
  return Object.entries(problems).flatMap(([name, details]) =>
    details.map((detail): Finding => ({ name, status: 'warn', detail: maskShapes(detail) })),
  );
}

function orchestratorProblems({ notify }: Config, dir: string | undefined): string[] {
  if (dir !== undefined && !existsSync(dir)) return [`its dir is ${dir}, which does not exist`];
  const isWoken = notify.some(({ kind }) => kind === 'cokacdir');
  if (dir !== undefined && !isWoken)
    return ['if cokacdir starts it, nothing wakes it: add a [[notify]] of kind "cokacdir"'];
  if (dir === undefined && isWoken)
    return [
      'a task id in its prompt would make it a worker: set dir under [orchestrator] to the directory of its chat',
    ];
  return [];
}

function oldTaskId(dir: string): string[] {
  const id = wordInFile(dir, '.task_id');
  if (id === undefined) return [];
  return [
    `${join(dir, '.task_id')} makes a session there the worker of ${oneLine(id, 60)}: delete it once that run is over`,
  ];
}

function unknownTeam(config: Config, dir: string): string[] {
  const team = wordInFile(dir, '.bot-team');
  if (team === undefined || configuredTeam(config, team) || isOrchestratorTeam(config, team)) return [];
  return [
    `${join(dir, '.bot-team')} names ${oneLine(team, 60)}, which has no checks: correct it, or add that team to [teams]`,
  ];
}

function claudeSettingsFiles(dirs: string[], env: Environment): string[] {
  const folders = [claudeFolder(env), ...dirs.map((dir) => join(dir, '.claude'))];
  return [...new Set(folders)].flatMap((folder) => [
    join(folder, 'settings.json'),
    join(folder, 'settings.local.json'),
  ]);
}

function oldHooks(file: string): string[] {
  const settings = parseJson<ClaudeSettings>(readIfPresent(file)?.trim() ?? '');
  if (settings?.disableAllHooks) return [`${file} turns heeler's hooks off too: take disableAllHooks out`];
  const project = dirname(dirname(file));
  return [...new Set(commandsIn(settings?.hooks))]
    .filter((command) => doesOldJob(command.replace(/"?\$\{?CLAUDE_PROJECT_DIR\}?"?/g, project), project))
    .map((command) => `${file} still runs ${oneLine(command, 120)}, whose job is now heeler's: take that hook out`);
}

function commandsIn(node: unknown): string[] {
  if (isTable(node) && typeof node.command === 'string') return [[node.command, node.args ?? []].flat().join(' ')];
  return typeof node === 'object' && node !== null ? Object.values(node).flatMap(commandsIn) : [];
}

async function oldCronJobs(env: Environment): Promise<string[]> {
  const table = await execute('crontab', ['-l'], { cwd: '/', env, timeout: 5_000 }).catch(() => null);
  return (table?.stdout.toString().split('\n') ?? [])
    .filter((line) => /^\s*[\d*@]/.test(line) && doesOldJob(line, userHome(env)))
    .map((line) => `cron still runs ${oneLine(line, 120)}, whose job is now heeler's: take it out with crontab -e`);
}

/** The user's systemd services that are enabled, or whose timers are. */
function oldServices(env: Environment): string[] {
  const folder = systemdFolder(env);
  const wants = ['default.target.wants', 'timers.target.wants'].map((name) => join(folder, name));
  const isOld = (unit: string): boolean => {
    const service = readIfPresent(join(folder, unit.replace(/\.timer$/, '.service'))) ?? '';
    return doesOldJob(/^ExecStart=(.*)/m.exec(service)?.[1]?.replaceAll('%h', '~') ?? '', userHome(env));
  };
  return wants
    .flatMap((dir) => (existsSync(dir) ? readdirSync(dir) : []))
    .filter((unit) => !/^(heeler|cokacdir)/.test(unit) && isOld(unit))
    .map((unit) => `systemd still runs ${unit}, whose job is now heeler's: systemctl --user disable --now ${unit}`);
}

/** Reads the command, and each script that it names. A script that calls heeler has been moved over. */
function doesOldJob(command: string, cwd: string): boolean {
  const words = command
    .replace(/\$\{?HOME\}?/g, '~')
    .replace(/["']/g, '')
    .split(/[\s;&|]+/);
  const text = [command, ...words.map((word) => scriptAt(resolve(cwd, expandTilde(word))))].join('\n');
  return OLD_JOB.test(text) && !/\bheeler (hook|add|ack|done)\b/.test(text);
}

function scriptAt(path: string): string {
  try {
    const stats = statSync(path);
    const text = stats.isFile() && stats.size <= LARGEST_SCRIPT ? (readIfPresent(path) ?? '') : '';
    return text.includes('\0') ? '' : text;
  } catch {
    // Most words of a command name no file.
    return '';
  }
}
