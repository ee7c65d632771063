import { existsSync } from 'node:fs';
import { release } from 'node:os';
import type { Finding } from '../../contract/views.ts';
import type { Environment, Home } from '../../platform/system/home.ts';
import { isPluginOutdated } from './plugin.ts';
import { isServiceOutdated } from './service-manager.ts';

/** What `heeler doctor` says of the system, and of what `heeler install` has put there. */
export function examineMachine(home: Home, env: Environment): Finding[] {
  const hasService = existsSync(home.service);
  const doubts: [name: string, detail: string | false][] = [
    [
      'service',
      isServiceOutdated(home, env) && 'it would not outlast an upgrade of Node: run `heeler install service` again',
    ],
    ['plugin', isPluginOutdated(env) && 'it is from another version of heeler: run `heeler install claude` again'],
    ...limitsOfSystem(env, hasService).map((detail): [string, string] => ['system', detail]),
  ];
  return doubts.flatMap(([name, detail]) => (detail ? { name, status: 'warn', detail } : []));
}

function limitsOfSystem(env: Environment, hasService: boolean): string[] {
  if (process.platform === 'darwin') {
    const overSsh = env.SSH_CONNECTION && !hasService;
    return [
      'macOS hides the environment of its own programs, such as /bin/sh, so one that detaches at once can outlive its run',
      ...(overSsh
        ? [
            "a daemon that is started over ssh cannot read the Keychain, where agents keep their logins: run `heeler install service` on the Mac's own screen",
          ]
        : []),
    ];
  }
  if (!env.WSL_DISTRO_NAME && !/microsoft/i.test(release())) return [];
  return [
    'WSL stops soon after its last terminal is closed, even with a systemd service: keep one open while tasks run',
  ];
}
