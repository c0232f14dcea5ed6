// Writes docs/internals/protocol.md and its pictures from the charts.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { manual } from './diagrams.js';

await rm('docs/internals/charts', { recursive: true, force: true });
await mkdir('docs/internals/charts');

for (const [path, content] of Object.entries(manual)) await writeFile(path, content);
