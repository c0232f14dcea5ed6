import { build } from 'esbuild';
import { expect, test } from 'vitest';

test.each(['machines/index.ts', 'src/diagram/highlight.ts'])(
  '%s bundles for a browser, so it imports nothing from Node',
  async (entry) => {
    const options = {
      bundle: true,
      platform: 'browser',
      write: false,
      logLevel: 'silent',
    } as const;
    await expect(build({ ...options, entryPoints: [entry] })).resolves.toMatchObject({
      errors: [],
    });
  },
);
