import { hash } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const { version } = require('elkjs/package.json');

const CACHE = 'node_modules/.cache/partitur-layouts';
let elk;

/** ELK's layout, remembered by the hash of its input: only a chart that changed shape costs time. */
export async function layoutEngine(graph) {
  const file = `${CACHE}/${hash('sha256', JSON.stringify([version, graph]))}.json`;

  const cached = await readFile(file, 'utf8').catch(() => undefined);
  if (cached) return JSON.parse(cached);

  elk ??= new (require('elkjs'))();
  const layout = await elk.layout(graph);

  // Another build may be reading, so the file appears whole.
  await mkdir(CACHE, { recursive: true });
  await writeFile(`${file}.${process.pid}`, JSON.stringify(layout));
  await rename(`${file}.${process.pid}`, file);
  return layout;
}
