import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { builtInTools } from '../src/tools/toolbox.ts';

const ROOT = join(import.meta.dirname, '..');
const read = (path) => readFileSync(join(ROOT, path), 'utf8');

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

test('each of the 24 guarantees has a test in the file that the manual names', () => {
  const rows = [...read('docs/guarantees.md').matchAll(/^\| (\d+) +\|.*`(\S+\.test\.ts)` +\|$/gm)];

  expect(rows).toHaveLength(24);
  for (const [, number, file] of rows) {
    expect(read(`test/${file}`), file).toMatch(new RegExp(`guarantee ${number}\\b`));
  }
});

test('every link between pages leads to a file', () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    ),
  );

  expect(links.length).toBeGreaterThan(20);
  expect(links.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test('the manual names every tool', () => {
  const manual = read('docs/commands.md');

  expect(
    builtInTools.map(({ name }) => name).filter((name) => !manual.includes(`\`${name}\``)),
  ).toEqual([]);
});
