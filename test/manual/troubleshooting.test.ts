import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './pages.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

const COMMENT = /^\s*(\/\/|\/?\*).*$/gm;
const ESCAPE = /\\([`'"])/g;

const sources = ['src', 'machines'].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => read(join(folder, name)).replace(COMMENT, '').replace(ESCAPE, '$1')),
);

const headings = read('docs/troubleshooting.md').match(/(?<=^### ).+/gm);

// A short piece occurs in many files, so one file must hold all of a heading's pieces.
test.each(headings)('a message says: %s', (heading) => {
  const pieces = heading.split('…').map((piece) => piece.trim());

  expect(
    sources.some((source) => pieces.every((piece) => source.includes(piece))),
    'No source file has these words. Bring docs/troubleshooting.md up to date',
  ).toBe(true);
});
