import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { layoutEngine } from '../../scripts/layout-engine.js';
import { drawProtocol } from '../../src/diagram/built-in.ts';

test('docs/internals/protocol.md and its pictures show the charts as they are', async () => {
  const { manual } = await drawProtocol(layoutEngine);

  const kept = [
    'docs/internals/protocol.md',
    ...readdirSync('docs/internals/charts').map((name) => `docs/internals/charts/${name}`),
  ];
  const stale = [...new Set([...kept, ...Object.keys(manual)])].filter(
    (path) => !kept.includes(path) || readFileSync(path, 'utf8') !== manual[path],
  );

  expect(stale, 'Run `npm run docs`').toEqual([]);
});
