// Draws the charts into dist/diagrams.json. elkjs is used here only, and is never shipped.
import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import elk from 'elkjs/package.json' with { type: 'json' };
import { build } from 'esbuild';

const CACHE = 'node_modules/.cache/partitur-layouts';

/** Only a chart whose shape changed is laid out again. */
async function layOut(graph) {
  const hash = createHash('sha256')
    .update(JSON.stringify([elk.version, graph]))
    .digest('hex');
  const file = `${CACHE}/${hash}.json`;

  const cached = await readFile(file, 'utf8').catch(() => undefined);
  if (cached) return JSON.parse(cached);

  const { default: Elk } = await import('elkjs');
  const layout = await new Elk().layout(graph);

  // Another build may be reading, so the file appears whole.
  await mkdir(CACHE, { recursive: true });
  await writeFile(`${file}.${process.pid}`, JSON.stringify(layout));
  await rename(`${file}.${process.pid}`, file);
  return layout;
}

await build({
  entryPoints: ['src/diagram/draw.ts'],
  outfile: 'dist/draw.js',
  bundle: true,
  format: 'esm',
  packages: 'external',
});
const { drawCharts } = await import('../dist/draw.js');
await rm('dist/draw.js');

await writeFile('dist/diagrams.json', JSON.stringify(await drawCharts(layOut)));
