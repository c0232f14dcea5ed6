// Writes docs/internals/protocol.md and its pictures from the charts, and the reference from the
// declarations of commands, settings, tools and events.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { manual } from './diagrams.js';
import { importSource } from './import-source.js';

await rm('docs/internals/charts', { recursive: true, force: true });
await mkdir('docs/internals/charts');

for (const [path, content] of Object.entries(manual)) await writeFile(path, content);

const { generated } = await importSource('scripts/reference/index.js');
for (const [path, contentOf] of Object.entries(generated)) await writeFile(path, contentOf(path));
