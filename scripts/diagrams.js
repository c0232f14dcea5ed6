// Draws the charts into dist/diagrams.json.
import { rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { layoutEngine } from './layout-engine.js';

// Node 20 cannot import TypeScript.
await build({
  entryPoints: ['src/diagram/built-in.ts'],
  outfile: 'dist/draw.js',
  bundle: true,
  format: 'esm',
  packages: 'external',
});
const { drawProtocol } = await import('../dist/draw.js');
await rm('dist/draw.js');

export const { diagrams, manual } = await drawProtocol(layoutEngine);
await writeFile('dist/diagrams.json', JSON.stringify(diagrams));
