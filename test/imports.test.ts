import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const SPECIFIER = /(?:\bfrom |\bimport ?\(?)'([^']+)'/g;

function sourcesIn(folder) {
  return readdirSync(join(ROOT, folder), { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => ({
      path: join(folder, file),
      text: readFileSync(join(ROOT, folder, file), 'utf8'),
    }));
}

/** Every import, types included. Project files are named from the root. */
const IMPORTS = [...sourcesIn('src'), ...sourcesIn('machines')].flatMap(({ path, text }) =>
  [...text.matchAll(SPECIFIER)].map(([, name]) => ({
    path,
    target: name.startsWith('.') ? relative(ROOT, join(ROOT, dirname(path), name)) : name,
  })),
);

const isPackage = (target) => !/^(src|machines)\//.test(target);

/** Each import under `folder` whose target does not match. */
function breaches(folder, allowed, packages = /./) {
  const imports = IMPORTS.filter(({ path }) => path.startsWith(`${folder}/`));

  expect(imports).not.toEqual([]);
  return imports.filter(({ target }) => !(isPackage(target) ? packages : allowed).test(target));
}

/** From the top down. A folder imports only from its own line and those below. */
const LAYERS = [
  ['cli', 'web'],
  ['index.ts', 'library'],
  ['jobs', 'delivery', 'demo'],
  ['cluster', 'tracing'],
  ['verify', 'testing'],
  ['run'],
  ['tools', 'views', 'agents'],
  ['diagram'],
  ['model'],
  ['workspace'],
  ['project', 'http', 'policy'],
  ['store', 'package-root.ts', 'catalogue.ts'],
  ['kernel'],
];

test('imports point down the layers', () => {
  const layerOf = (path) => LAYERS.findIndex((names) => names.includes(path.split('/')[1]));
  const inSource = IMPORTS.filter(({ path }) => path.startsWith('src/'));

  expect(inSource.filter(({ path }) => layerOf(path) < 0)).toEqual([]);
  expect(
    inSource.filter(
      ({ path, target }) => target.startsWith('src/') && layerOf(target) < layerOf(path),
    ),
  ).toEqual([]);
});

/** An import counts between the two files or folders that lie side by side above its ends. */
function circlesIn(imports) {
  const next = new Map();
  for (const { path, target } of imports.filter(({ target }) => !isPackage(target))) {
    const ends = [path.split('/'), target.split('/')];
    const depth = ends[0].findIndex((part, position) => part !== ends[1][position]) + 1;
    const [from, to] = ends.map((parts) => parts.slice(0, depth).join('/'));
    next.set(from, (next.get(from) ?? new Set()).add(to));
  }

  const done = new Set();
  const search = (node, trail) => {
    if (trail.includes(node)) return [[...trail.slice(trail.indexOf(node)), node].join(' → ')];
    if (done.has(node)) return [];

    done.add(node);
    return [...(next.get(node) ?? [])].flatMap((other) => search(other, [...trail, node]));
  };
  return [...next.keys()].flatMap((node) => search(node, []));
}

test('no files or folders import each other in a circle', () => {
  expect(circlesIn(IMPORTS)).toEqual([]);
});

test('a circle of folders is found even if no file is on one', () => {
  const imports = [
    { path: 'src/a/one.ts', target: 'src/b/one.ts' },
    { path: 'src/b/two.ts', target: 'src/a/two.ts' },
  ];

  expect(circlesIn(imports)).toEqual(['src/a → src/b → src/a']);
});

test('the charts import only xstate, zod and each other', () => {
  expect(breaches('machines', /^machines\//, /^(xstate|zod)$/)).toEqual([]);
});

test('the charts have no clock and no randomness', () => {
  const impure = /\b(Date\b|Math\.random|setTimeout)/;

  expect(
    sourcesIn('machines')
      .filter(({ text }) => impure.test(text))
      .map(({ path }) => path),
  ).toEqual([]);
});

test('what the charts share imports no chart', () => {
  expect(breaches('machines/shared', /^machines\/shared\//)).toEqual([]);
});

test('the kernel imports what the charts share, and no chart', () => {
  expect(breaches('src/kernel', /^(src\/kernel|machines\/shared)\//, /^xstate$/)).toEqual([]);
});

test('the command line is a client of the library', () => {
  expect(breaches('src/cli', /^src\/(cli\/|index\.ts$|(testing|web)\/index\.ts$)/)).toEqual([]);
});

test('the web page is a client of the library', () => {
  expect(breaches('src/web', /^(src\/web\/|(src|src\/views|machines)\/index\.ts$)/)).toEqual([]);
});
