import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include:
      mode === 'record'
        ? ['test/recovery/record.ts']
        : ['test/**/*.test.ts', 'examples/**/*.test.js'],
    exclude: ['test/cluster/**', 'test/projects/**', 'test/upgrade/**'],
    // Most tests wait on processes and sockets, so more workers than cores still pay.
    maxWorkers: 4,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
}));
