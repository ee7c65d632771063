import type { Home } from '../system/home.ts';
import { readTextFile } from '../system/text.ts';
import { settingPath } from './load.ts';
import type { Config } from './schema.ts';

const SCQA = `## Situation
How things stood.

## Complication
What was wrong or missing.

## Question
What had to be decided or found out.

## Answer
What you did, and how you know that it works.`;

export function reportTemplate(home: Home, repo: string, { report }: Config): string | null {
  if (report.template === undefined) return null;
  return report.template.toLowerCase() === 'scqa' ? SCQA : readTextFile(settingPath(home, repo, report.template));
}

export function teamInstructions(home: Home, repo: string, { teams }: Config, team: string | null): string | null {
  const file = team === null ? undefined : teams[team]?.instructions;
  return file === undefined ? null : readTextFile(settingPath(home, repo, file)).trim();
}
