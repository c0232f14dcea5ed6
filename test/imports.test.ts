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

/** Each import under `folder` that `isAllowed` rejects. Project files are named from the root. */
function breaches(folder, isAllowed) {
  const imports = sourcesIn(folder).flatMap(({ path, text }) =>
    [...text.matchAll(SPECIFIER)].map(([, name]) => ({
      path,
      target: name.startsWith('.') ? relative(ROOT, join(ROOT, dirname(path), name)) : name,
    })),
  );

  expect(imports).not.toEqual([]);
  return imports.filter(({ target }) => !isAllowed(target));
}

const isPackage = (target) => !/^(src|machines)\//.test(target);

test('the charts import only xstate, zod and each other', () => {
  expect(breaches('machines', (target) => /^(machines\/|xstate$|zod$)/.test(target))).toEqual([]);
});

test('the charts have no invoked actors, no clock and no randomness', () => {
  const impure = /\b(invoke:|sendTo\b|sendParent\b|spawnChild\b|Date\b|Math\.random|setTimeout)/;

  expect(
    sourcesIn('machines')
      .filter(({ text }) => impure.test(text))
      .map(({ path }) => path),
  ).toEqual([]);
});

test('the kernel knows the shared vocabulary and the journal port, and no chart, agent or git', () => {
  const allowed = /^(src\/kernel\/|src\/store\/journal\.ts$|machines\/vocabulary\/|xstate$)/;

  expect(breaches('src/kernel', (target) => allowed.test(target))).toEqual([]);
});

test('the command line is a client of the library', () => {
  const allowed = /^src\/(cli\/|index\.ts$|(testing|web)\/index\.ts$)/;

  expect(breaches('src/cli', (target) => isPackage(target) || allowed.test(target))).toEqual([]);
});

test('the web page is a client of the library', () => {
  const allowed = /^(src\/web\/|(src|src\/views|machines)\/index\.ts$)/;

  expect(breaches('src/web', (target) => isPackage(target) || allowed.test(target))).toEqual([]);
});

test('the vocabulary knows no chart', () => {
  const allowed = /^(machines\/vocabulary\/|xstate$|zod$)/;

  expect(breaches('machines/vocabulary', (target) => allowed.test(target))).toEqual([]);
});

test('jobs and delivery build on a run, which knows only what a job stores with it', () => {
  const above = /^src\/(delivery\/|jobs\/(?!job\.ts$))/;

  expect(breaches('src/run', (target) => !above.test(target))).toEqual([]);
});
