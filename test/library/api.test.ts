import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, SymbolFlags } from 'typescript/sync';
import { expect, onTestFinished, test } from 'vitest';
import { ERROR_CODES } from '../../machines/shared/errors.ts';
import { openRun, startRun } from '../../src/index.ts';
import * as internal from '../../src/library/internal.ts';
import { tempDir } from '../support/repo.ts';
import { never } from '../support/script.ts';
import { stage } from '../support/team.ts';

const ROOT = join(import.meta.dirname, '../..');
const ENTRY_POINTS = [
  'src/index.ts',
  'machines/index.ts',
  'src/testing/index.ts',
  'src/web/index.ts',
];

test('every public function has an example', () => {
  const api = new API({ cwd: ROOT });
  onTestFinished(() => api.close());
  const [{ checker, program }] = api
    .createSnapshot({ openProjects: [join(ROOT, 'tsconfig.json')] })
    .getProjects();

  const functions = ENTRY_POINTS.flatMap((file) =>
    checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(join(ROOT, file))),
    ),
  )
    .filter(({ name }) => !(name in internal))
    .filter((symbol) => checker.getSignaturesOfType(checker.getTypeOfSymbol(symbol), 0).length > 0);

  const hasExample = (symbol) => {
    const isAlias = (symbol.flags & SymbolFlags.Alias) !== 0;
    const tags = checker.getJsDocTagsOfSymbol(isAlias ? checker.getAliasedSymbol(symbol) : symbol);
    return tags.some(({ name }) => name === 'example');
  };

  expect(functions.length).toBeGreaterThan(50);
  expect(functions.filter((symbol) => !hasExample(symbol)).map(({ name }) => name)).toEqual([]);
});

test('the manual lists each error code, and the source throws each', () => {
  const manual = readFileSync(join(ROOT, 'docs/reference/library.md'), 'utf8');
  const source = readdirSync(join(ROOT, 'src'), { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(join(ROOT, 'src', file), 'utf8'))
    .join();

  expect(ERROR_CODES.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
  expect(ERROR_CODES.filter((code) => !source.includes(`'${code}'`))).toEqual(['INVALID_INPUT']);
});

test('errors carry their code, also from an owner through its socket', async () => {
  const team = await stage({ study: [never] });
  const { repo, env } = team;
  const codeOf = (failing) => failing.then(expect.unreachable, ({ code }) => code);

  expect(await codeOf(openRun({ cwd: tempDir(), env }))).toBe('NO_REPOSITORY');
  expect(await codeOf(team.open())).toBe('NO_SUCH_RUN');
  expect(await codeOf(team.start({ budget: -1 }))).toBe('INVALID_INPUT');
  expect(await codeOf(startRun({ goal: 'Go.', cwd: repo.root, env: { HOME: env.HOME } }))).toBe(
    'NO_API_KEY',
  );

  const run = await team.start();
  expect(await codeOf(team.resume())).toBe('OWNED');
  expect(await codeOf((await team.open()).act({ command: 'approve', id: 'req_9' }))).toBe(
    'REFUSED',
  );

  await run.stop();
  expect(await codeOf(run.act({ command: 'hush' }))).toBe('RUN_ENDED');

  repo.commit({ 'partitur.json': '{"budget": "much"}' });
  expect(await codeOf(team.start())).toBe('INVALID_PROJECT');
});
