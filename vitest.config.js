import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include:
      mode === 'record'
        ? ['test/recovery/record.ts']
        : ['test/**/*.test.ts', 'examples/**/*.test.js'],
    exclude: ['cluster', 'projects', 'upgrade', 'providers', 'local-model', 'agents/real'].map(
      (suite) => `test/${suite}/**`,
    ),
    // Most tests wait on processes and sockets, so more workers than cores still pay.
    maxWorkers: 4,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
}));
