import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/skips.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests spend much of their time waiting for other processes.
    maxWorkers: 6,
    expect: { poll: { timeout: 30_000, interval: 40 } },
  },
});
