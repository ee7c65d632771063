import { randomUUID } from 'node:crypto';
import { linkSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';

/** What must never enter the database: a task's environment, and its prompt and messages if they hold a secret. */
export class Vault {
  constructor(private readonly home: Home) {}

  /** The tasks of a plan share one file through hard links, so each task's link can be deleted separately. */
  keepEnvironment(tasks: string[], env: Environment): void {
    const original = join(this.home.trash, randomUUID());
    writeJson(original, env, { flush: true });
    for (const task of tasks) {
      const file = this.fileOf(task, 'env');
      try {
        linkSync(original, file);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
        // A link cannot replace a file, but a rename can.
        const link = join(this.home.trash, randomUUID());
        linkSync(original, link);
        renameSync(link, file);
      }
    }
    rmSync(original, { force: true });
  }

  environment(task: string): Environment | undefined {
    return readJson(this.fileOf(task, 'env'));
  }

  keepPrompt(task: string, prompt: string): void {
    writeJson(this.fileOf(task, 'prompt'), prompt, { flush: true });
  }

  prompt(task: string): string | undefined {
    return readJson(this.fileOf(task, 'prompt'));
  }

  keepMessage(task: string, request: string, text: string): void {
    writeJson(this.fileOf(task, 'messages'), { ...this.messages(task), [request]: text }, { flush: true });
  }

  /** By the request that brought each. */
  messages(task: string): Record<string, string> {
    return readJson(this.fileOf(task, 'messages')) ?? {};
  }

  /** The tasks for which anything is kept. */
  tasks(): string[] {
    return [
      ...new Set(
        readdirSync(this.home.secrets).flatMap((name) => /^(.+)\.(env|prompt|messages)$/.exec(name)?.[1] ?? []),
      ),
    ];
  }

  forget(task: string): void {
    for (const kind of ['env', 'prompt', 'messages'] as const) rmSync(this.fileOf(task, kind), { force: true });
  }

  private fileOf(task: string, kind: 'env' | 'prompt' | 'messages'): string {
    return join(this.home.secrets, `${task}.${kind}`);
  }
}
