import { symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Dialect, type Move, send, startMockService } from './mock-server.ts';
import type { World } from './world.ts';

const GEMINI = createRequire(import.meta.url).resolve('@google/gemini-cli/bundle/gemini.js');

/** The Gemini API. Each reply takes 100 tokens in and gives 20 out. */
const generateContent: Dialect = {
  aside(url, response) {
    if (url.includes(':streamGenerateContent')) return false;
    if (url.includes(':loadCodeAssist'))
      return send(response, 200, { currentTier: { id: 'standard-tier' }, cloudaicompanionProject: 'mock' });
    return send(response, 200, url.includes(':countTokens') ? { totalTokens: 100 } : chunk([{ text: '{}' }], true));
  },
  events({ shell, writes, says = '' }) {
    const call = (name: string, args: object) => ({ functionCall: { name, args } });
    if (shell) return [chunk([call('run_shell_command', { command: shell })], true)];
    const edits = Object.entries(writes ?? {}).map(([file_path, content]) =>
      call('write_file', { file_path, content }),
    );
    if (writes) return [chunk(edits, true)];
    return [says].flat().map((text, index, all) => chunk([{ text }], index === all.length - 1));
  },
};

function chunk(parts: object[], isLast: boolean): object {
  const candidate = { index: 0, content: { role: 'model', parts } };
  const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 };
  const response = isLast
    ? { candidates: [{ ...candidate, finishReason: 'STOP' }], usageMetadata }
    : { candidates: [candidate] };
  // The service behind a Google login wraps the same reply.
  return { ...response, response };
}

/** Installs the project's own Gemini CLI in the world, and points it at a mock model that makes these moves. */
export async function withGemini(w: World, moves: Move[], more = {}) {
  const model = await startMockService(generateContent, moves);
  onTestFinished(() => model.close());
  symlinkSync(GEMINI, join(w.root, 'bin/gemini'));
  Object.assign(w.env, {
    GOOGLE_GEMINI_BASE_URL: model.url,
    CODE_ASSIST_ENDPOINT: model.url,
    GEMINI_API_KEY: 'dummy-key-for-the-mock',
  });
  const settings = {
    model: { name: 'gemini-2.5-pro' },
    security: { auth: { selectedType: 'gemini-api-key' } },
    // Nothing may leave loopback.
    general: { maxAttempts: 1, enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    ...more,
  };
  w.write({ '.gemini/settings.json': JSON.stringify(settings) }, w.env.HOME);
  return model;
}
