import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';

export const RUNS = join(import.meta.dirname, '../../fixtures/runs');

export const FORMATS = readdirSync(RUNS).filter((name) => name.startsWith('format-'));

/** The journal of each generated path, as that version's host wrote it. */
export function storedPaths(format) {
  const text = brotliDecompressSync(readFileSync(join(RUNS, format, 'paths.jsonl.br')));
  return text
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}
