import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { BadInput, messageOf, Refusal } from '../../core/errors.ts';
import { DAEMON_EXIT, UNDER_LAUNCHD } from '../../platform/system/daemon-exit.ts';
import { execute } from '../../platform/system/execute.ts';
import { digest, readIfPresent, writeJson } from '../../platform/system/files.ts';
import { type Environment, Home, PRIVATE_FILE, userHome } from '../../platform/system/home.ts';
import { prepareHome, writeServiceScript } from '../socket/start.ts';

/** How one service manager is told about the daemon. */
interface ServiceDefinition {
  file: string;
  text: string;
  enable: string[][];
  start: string[];
  disable: string[][];
}

/** What `install` or `uninstall` has written or removed, and what to tell the user. */
export interface Installation {
  file: string;
  text: string;
}

const PASSED_ON = /^(PATH|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY|(https?|no)_proxy)$/;

/** A service starts with almost no environment, and its channels need these. */
function variablesOf(env: Environment): [name: string, value: string][] {
  return Object.entries(env).flatMap(([name, value = '']) => (PASSED_ON.test(name) ? [[name, value]] : []));
}

/** It is run in the home. */
function commandOf(home: Home): string[] {
  return ['/bin/sh', basename(home.serviceScript)];
}

function nameFor(home: Home): string {
  return home.root === Home.of({}).root ? 'heeler' : `heeler-${digest(home.root).slice(0, 8)}`;
}

export function systemdFolder(env: Environment): string {
  return join(env.XDG_CONFIG_HOME || join(userHome(env), '.config'), 'systemd/user');
}

export function systemd(home: Home, env: Environment): ServiceDefinition {
  const unit = `${nameFor(home)}.service`;
  const plain = (text: string): string => text.replaceAll('%', '%%');
  const quoted = (text: string): string => `"${plain(text).replace(/["\\]/g, '\\$&')}"`;
  const systemctl = (...args: string[]): string[] => ['systemctl', '--user', ...args];
  const variables = variablesOf(env).map(([name, value]) => quoted(`${name}=${value}`));
  const text = `[Unit]
Description=heeler, a supervisor for coding agents
StartLimitIntervalSec=60
StartLimitBurst=30

[Service]
ExecStart=${commandOf(home).join(' ')}
WorkingDirectory=${plain(home.root)}
Environment=${variables.join(' ')}
Restart=on-failure
RestartSec=100ms
SuccessExitStatus=${DAEMON_EXIT.alreadyRunning}
# Agents must outlive a restart of the daemon, and one agent that runs out of memory must not stop it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
  return {
    file: join(systemdFolder(env), unit),
    text,
    enable: [systemctl('daemon-reload'), systemctl('enable', unit)],
    start: systemctl('start', unit),
    disable: [systemctl('disable', '--now', unit)],
  };
}

/** launchd keeps the definition that it has loaded until `bootout`, which returns before the job has gone. */
const RELOAD = `launchctl bootout "$1" 2>/dev/null
for try in 1 2 3 4 5; do launchctl bootstrap "$2" "$3" && exit; sleep 1; done; exit 1`;

export function launchd(home: Home, env: Environment): ServiceDefinition {
  const label = `dev.${nameFor(home)}.daemon`;
  const file = join(homedir(), 'Library/LaunchAgents', `${label}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
  const variables = variablesOf(env).map(([name, value]) => `<key>${name}</key>${string(value)}`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key><array>${[...commandOf(home), UNDER_LAUNCHD].map(string).join('')}</array>
  <key>WorkingDirectory</key>${string(home.root)}
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>StandardErrorPath</key>${string(home.daemonLog)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>1</integer>
  <key>ProcessType</key>${string('Interactive')}
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
  const service = `${domain}/${label}`;
  return {
    file,
    text,
    enable: [['/bin/sh', '-c', RELOAD, 'sh', service, domain, file]],
    start: ['launchctl', 'kickstart', service],
    disable: [['launchctl', 'bootout', service]],
  };
}

const definitionFor = process.platform === 'darwin' ? launchd : systemd;

async function runAll(commands: string[][], env: Environment): Promise<void> {
  for (const [program = '', ...args] of commands) {
    const { exit, stderr } = await execute(program, args, { cwd: '/', env });
    if (exit !== 0) throw new Error(`\`${[program, ...args].join(' ')}\` failed: ${stderr.trim()}`);
  }
}

/** `stopDaemon` stops the current daemon. The service's daemon then adopts any running agents. */
export async function installService(
  home: Home,
  env: Environment,
  stopDaemon: () => Promise<unknown>,
): Promise<Installation> {
  if (/\n/.test(home.root + variablesOf(env)))
    throw new BadInput('a service cannot be given a HEELER_HOME, PATH or proxy with a newline in it');
  const { file, text, enable, start } = definitionFor(home, env);
  prepareHome(home);
  mkdirSync(dirname(file), { recursive: true });
  writeServiceScript(home);
  // A proxy's address may hold a password.
  rmSync(file, { force: true });
  writeFileSync(file, text, PRIVATE_FILE);
  try {
    await runAll(enable, env);
    await stopDaemon();
    await runAll([start], env);
  } catch (error) {
    throw new Refusal(`${file} was written, but the service could not be started: ${messageOf(error)}`);
  }
  writeJson(home.service, start);
  const linger = process.platform === 'linux' ? '\nTo keep it running after you log out: loginctl enable-linger' : '';
  return { file, text: `Installed ${file}. The daemon now starts at login.${linger}` };
}

export async function uninstallService(home: Home, env: Environment): Promise<Installation> {
  const { file, disable } = definitionFor(home, env);
  // This fails if the service is not installed, which is fine.
  await runAll(disable, env).catch(() => {});
  for (const path of [file, home.service, home.serviceScript]) rmSync(path, { force: true });
  return { file, text: `Removed ${file}. Any agents are still running, and the next command starts the daemon.` };
}

/** Whether the service names Node and heeler by paths that an upgrade can remove. */
export function isServiceOutdated(home: Home, env: Environment): boolean {
  const text = existsSync(home.service) && readIfPresent(definitionFor(home, env).file);
  return typeof text === 'string' && !text.includes(basename(home.serviceScript));
}
