import type { Environment } from '../../platform/system/home.ts';
import { findProcess } from '../runs/process-table.ts';

/** cokacdir sets no variable of its own, but gives each Claude Code a system prompt from its folder. */
const COKACDIR_ARGUMENT = /--append-system-prompt-file .*\/\.cokacdir\/(tmp\/)?system_prompt/;

/** Whether cokacdir started the Claude Code that has this environment. Its chat is then busy until it exits. */
export async function isStartedByCokacdir(env: Environment): Promise<boolean> {
  const agent = await findProcess(Number(env.CLAUDE_PID));
  return COKACDIR_ARGUMENT.test(agent?.commandLine() ?? '');
}
