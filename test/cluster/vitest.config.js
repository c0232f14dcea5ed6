import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  // The source lies outside this folder, and would not find the clients that are installed in it.
  resolve: {
    alias: [
      {
        find: /^(pg|@temporalio\/\w+)$/,
        replacement: join(import.meta.dirname, 'node_modules/$1'),
      },
    ],
  },
  test: {
    include: [mode === 'cost' ? 'cost.ts' : '*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000 } },
    // Much of the time goes on waiting for servers to notice a death.
    maxWorkers: 3,
  },
}));
