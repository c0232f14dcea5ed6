// Draws the charts into dist/diagrams.json.
import { writeFile } from 'node:fs/promises';
import { importSource } from './import-source.js';
import { layoutEngine } from './layout-engine.js';

const { drawProtocol } = await importSource('src/diagram/built-in.ts');

export const { diagrams, manual } = await drawProtocol(layoutEngine);
await writeFile('dist/diagrams.json', JSON.stringify(diagrams));
