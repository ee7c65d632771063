import { digest } from './files.ts';
import type { Environment } from './home.ts';

/** Inherited by every process of a run, so that those that detach can still be found. */
export const RUN_MARKER = 'HEELER_RUN';

const CALLER_TIES = new RegExp(
  `^(${[
    // A worker of heeler's.
    'HEELER_(RUN|TASK_ID|ATTEMPT|ATTEMPT_ID|PORT|PROMPT_FILE|ROLE|TEAM)',
    // An orchestrator agent.
    'CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|PLUGIN_\\w+)',
    'CLAUDE_CODE_(ENTRYPOINT|SESSION_\\w+|CHILD_\\w+|LAUNCHED_BY_\\w+|STARTER_\\w+|PERSONS_\\w+|SSE_PORT|EXECPATH|MESSAGING_\\w+)',
    'CODEX_(THREAD_ID|SANDBOX\\w*)|GEMINI_CLI|COKACDIR_TASK_ID',
    // A git hook.
    'GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|QUARANTINE_PATH)',
    // A shell, or Node's test runner.
    'PWD|OLDPWD|SHLVL|_|NODE_TEST_CONTEXT',
  ].join('|')})$`,
);

/** The environment less what ties it to the agent, hook or shell that ran the command. */
export function untied(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !CALLER_TIES.test(name)));
}

/** They differ between two terminals of one user, and no set-up or check depends on them. */
const OF_THE_TERMINAL =
  /^((SSH|TERM|TMUX|ITERM|KITTY|WEZTERM|WT|VSCODE|XDG_SESSION|WINDOW|STARSHIP|ATUIN|DIRENV)\w*|STY|COLUMNS|LINES|GPG_TTY|SECURITYSESSIONID)$/;

/** Equal for environments in which a set-up or a check would do the same. */
export function environmentDigest(env: Environment): string {
  const entries = Object.entries(env).filter(([name, value]) => value !== undefined && !OF_THE_TERMINAL.test(name));
  return digest(JSON.stringify(entries.sort())).slice(0, 16);
}
