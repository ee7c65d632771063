import { mkdirSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { Home } from '../../src/platform/system/home.ts';
import { type Step, startMockModel } from './mock-model.ts';
import { World } from './world.ts';

/** A world that is destroyed when the test ends. */
export function world(
  settings: Record<string, unknown> = {},
  options: ConstructorParameters<typeof World>[0] = {},
): World {
  const made = new World(options);
  made.configure(settings);
  onTestFinished(() => made.destroy());
  return made;
}

/** Points the world's real Claude Code at a mock model that answers with these steps. */
export async function withModel(made: World, steps: Step[] | ((request, index: number) => Step)) {
  const model = await startMockModel(steps);
  Object.assign(made.env, {
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'sk-ant-dummy-key-for-the-mock',
    CLAUDE_CODE_MAX_RETRIES: '0',
  });
  onTestFinished(() => model.close());
  return model;
}

/** Shell lines with which a script speaks as Claude Code. */
const say = (event: object): string => `printf '%s\\n' '${JSON.stringify(event).replaceAll("'", "'\\''")}'\n`;
export const stream = {
  event: say,
  init: (more = {}) =>
    say({ type: 'system', subtype: 'init', session_id: 'conversation-1', model: 'claude-opus-5', ...more }),
  text: (text: string, usage?: object) =>
    say({ type: 'assistant', message: { id: text, model: 'claude-opus-5', content: [{ type: 'text', text }], usage } }),
  call: (id: string, name: string, input: object) =>
    say({ type: 'assistant', message: { content: [{ type: 'tool_use', id, name, input }] } }),
  returned: (id: string, content: string, is_error = false) =>
    say({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: id, content, is_error }] } }),
  result: (result = 'Done.', more = {}) =>
    say({ type: 'result', subtype: 'success', is_error: false, result, ...more }),
};

export const WORK = 'echo "$HEELER_ATTEMPT_ID" >"$HEELER_TASK_ID.txt"\n';

/** A script that does one thing on each attempt, and the last of them from then on. */
export function byAttempt(...scripts: string[]): string {
  const cases = scripts.map((script, index) => `${index === scripts.length - 1 ? '*' : index + 1})\n${script}\n;;`);
  return `case $HEELER_ATTEMPT in\n${cases.join('\n')}\nesac`;
}

export function checks(...commands: string[]) {
  return commands.map((run, index) => ({ name: index === 0 ? 'test' : `test${index + 1}`, run }));
}

/** The world's home, for a test that calls heeler's code with no daemon. */
export function homeOf(w: World): Home {
  const home = Home.of(w.env);
  for (const dir of [home.trash, home.cache]) mkdirSync(dir, { recursive: true });
  return home;
}
