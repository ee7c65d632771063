import { join } from 'node:path';
import type { Home } from '../../platform/system/home.ts';

const BRIEF = 'brief.md';
const BOOTSTRAP_PROMPT = /^heeler has a task for you\. Read (.+\/([^/]+)\/brief\.md) and do all that it says\.$/m;

/** It stands in the prompt that wakes an orchestrator, whose notices may quote any task's id. */
export const FOR_ORCHESTRATOR = 'You are the orchestrator of these tasks.';

/** Holds the whole prompt of a scheduled run. It is there only while the run is wanted. */
export function briefFile(home: Home, job: string): string {
  return join(home.jobs, job, BRIEF);
}

/** The prompt that goes through an outside scheduler, which takes only a short one and passes on no environment. */
export function bootstrapPrompt(attempt: string, brief: string): string {
  return `Task ID: ${attempt}\nheeler has a task for you. Read ${brief} and do all that it says.`;
}

/** The job that this home's daemon sent the prompt for, if it did. */
export function bootstrappedJob(home: Home, prompt: string | undefined): string | null {
  const [, file, job] = BOOTSTRAP_PROMPT.exec(prompt ?? '') ?? [];
  return job && file === briefFile(home, job) ? job : null;
}
