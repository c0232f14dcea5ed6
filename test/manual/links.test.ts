import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './pages.ts';

// That each link leads to a file is tested in test/docs.test.ts.

const FENCED = /^ *(`{3,}|~{3,}).*\n[\s\S]*?^ *\1$/gm;

const manual = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (page) => readFileSync(join(ROOT, page), 'utf8').replace(FENCED, '');

/** The links from a page to Markdown pages, itself included. */
function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)/g)]
    .map(([, path, anchor]) => ({
      target: path ? posix.join(posix.dirname(page), path) : page,
      anchor,
    }))
    .filter(({ target }) => target.endsWith('.md'));
}

/** As GitHub makes them: without punctuation, and numbered when a heading is repeated. */
function anchorsOf(page) {
  const slugs = (proseOf(page).match(/(?<=^#+ ).+/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

test.each(['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...manual])(
  'every anchor that %s links to is a heading',
  (page) => {
    const broken = linksOf(page).filter(
      ({ target, anchor }) => anchor && !anchorsOf(target).includes(anchor),
    );

    expect(broken).toEqual([]);
  },
);

test("every page of the manual can be reached from the manual's index", () => {
  const reached = new Set(['docs/README.md']);
  for (const page of reached) {
    for (const { target } of linksOf(page)) if (manual.includes(target)) reached.add(target);
  }

  expect(manual.filter((page) => !reached.has(page))).toEqual([]);
});
