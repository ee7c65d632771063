import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { BadInput, messageOf, Refusal } from '../../core/errors.ts';
import { DAEMON_EXIT } from '../../platform/system/daemon-exit.ts';
import { execute } from '../../platform/system/execute.ts';
import { digest, writeJson } from '../../platform/system/files.ts';
import { type Environment, Home } from '../../platform/system/home.ts';
import { daemonCommand } from '../../platform/system/installation.ts';
import { prepareHome } from '../socket/start.ts';

/** How one service manager is told about the daemon. */
interface ServiceDefinition {
  file: string;
  text: string;
  enable: string[][];
  start: string[];
  disable: string[][];
}

export interface ServiceChange {
  file: string;
  text: string;
}

function nameFor(home: Home): string {
  return home.root === Home.of({}).root ? 'heeler' : `heeler-${digest(home.root).slice(0, 8)}`;
}

export function systemd(home: Home, env: Environment): ServiceDefinition {
  const unit = `${nameFor(home)}.service`;
  const plain = (text: string): string => text.replaceAll('%', '%%');
  const quoted = (text: string): string => `"${plain(text).replace(/["\\]/g, '\\$&')}"`;
  const systemctl = (...args: string[]): string[] => ['systemctl', '--user', ...args];
  const text = `[Unit]
Description=heeler, a supervisor for coding agents
StartLimitIntervalSec=60
StartLimitBurst=30

[Service]
ExecStart=${daemonCommand.map((word) => quoted(word).replaceAll('$', () => '$$')).join(' ')}
WorkingDirectory=${plain(home.root)}
Environment=${quoted(`PATH=${env.PATH ?? ''}`)}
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
    file: join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd/user', unit),
    text,
    enable: [systemctl('daemon-reload'), systemctl('enable', unit)],
    start: systemctl('start', unit),
    disable: [systemctl('disable', '--now', unit)],
  };
}

export function launchd(home: Home, env: Environment): ServiceDefinition {
  const label = `dev.${nameFor(home)}.daemon`;
  const file = join(homedir(), 'Library/LaunchAgents', `${label}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key><array>${daemonCommand.map(string).join('')}</array>
  <key>WorkingDirectory</key>${string(home.root)}
  <key>EnvironmentVariables</key><dict><key>PATH</key>${string(env.PATH ?? '')}</dict>
  <key>StandardErrorPath</key>${string(home.daemonLog)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>1</integer>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
  const service = `${domain}/${label}`;
  const loadUnlessLoaded = [
    '/bin/sh',
    '-c',
    'launchctl print "$1" >/dev/null 2>&1 || launchctl bootstrap "$2" "$3"',
    'sh',
    service,
    domain,
    file,
  ];
  return {
    file,
    text,
    enable: [loadUnlessLoaded],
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
): Promise<ServiceChange> {
  if (/\n/.test(home.root + env.PATH))
    throw new BadInput('a service cannot be given a HEELER_HOME or PATH with a newline in it');
  const { file, text, enable, start } = definitionFor(home, env);
  prepareHome(home);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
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

export async function uninstallService(home: Home, env: Environment): Promise<ServiceChange> {
  const { file, disable } = definitionFor(home, env);
  // This fails if the service is not installed, which is fine.
  await runAll(disable, env).catch(() => {});
  for (const path of [file, home.service]) rmSync(path, { force: true });
  return { file, text: `Removed ${file}. Any agents are still running, and the next command starts the daemon.` };
}
