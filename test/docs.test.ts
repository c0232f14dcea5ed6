import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { generated } from '../scripts/reference/index.js';
import { complete, write } from '../src/testing/index.ts';
import { commitsOf } from './support/script.ts';
import { stage } from './support/team.ts';

const ROOT = join(import.meta.dirname, '..');
const read = (path) => readFileSync(join(ROOT, path), 'utf8');

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

test('each of the 31 guarantees has a test in the file that the manual names', () => {
  const rows = [...read('docs/guarantees.md').matchAll(/^\| (\d+) +\|.*`(\S+\.test\.ts)` +\|$/gm)];

  expect(rows).toHaveLength(31);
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

test('the record that the manual works through is one that a run writes', async () => {
  const [, text] = /```json\n(.*?)```/s.exec(read('docs/internals/architecture.md'));
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [[write('b', ''), complete()]] } },
  });
  await team.run({ team: 1 });

  const records = await commitsOf(await team.open());

  expect(records.find(({ notes }) => notes?.['result:a'])).toMatchObject(JSON.parse(text));
});

test.each(Object.entries(generated))(
  '%s is current (`npm run docs` renews it)',
  (path, contentOf) => {
    expect(read(path)).toBe(contentOf(path));
  },
);
