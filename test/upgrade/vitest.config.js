import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    dir: import.meta.dirname,
    globalSetup: `${import.meta.dirname}/releases.ts`,
    testTimeout: 120_000,
    maxWorkers: 2,
    maxConcurrency: 3,
  },
});
