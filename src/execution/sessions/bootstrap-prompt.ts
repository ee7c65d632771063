import { join } from 'node:path';
import type { Home } from '../../platform/system/home.ts';

const BRIEF = 'brief.md';
const BOOTSTRAP_PROMPT = /^heeler has a task for you\. Read (.+\/([^/]+)\/brief\.md) and do all that it says\.$/m;

/** Marks the prompt that wakes an orchestrator, so that task ids in its notices do not bind it to a task. */
export const FOR_ORCHESTRATOR = 'You are the orchestrator of these tasks.';

/** The file with the full prompt of a scheduled run. It is deleted when the run is no longer wanted. */
export function briefFile(home: Home, job: string): string {
  return join(home.jobs, job, BRIEF);
}

/** The prompt that goes through an outside scheduler, which takes only a short one and passes on no environment. */
export function bootstrapPrompt(attempt: string, brief: string): string {
  return `Task ID: ${attempt}\nheeler has a task for you. Read ${brief} and do all that it says.`;
}

/** The job id in a bootstrap prompt from this home's daemon, or null for any other prompt. */
export function bootstrappedJob(home: Home, prompt: string | undefined): string | null {
  const [, file, job] = BOOTSTRAP_PROMPT.exec(prompt ?? '') ?? [];
  return job && file === briefFile(home, job) ? job : null;
}
