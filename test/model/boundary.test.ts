import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
const PROVIDER = 'src/model/providers/messages-api/';

/** These play the API's part, so they know its blocks. */
const STAND_INS = [
  'src/testing/scripted-model/',
  'src/verify/',
  'src/model/meter/apis/messages.ts',
];

/** A hook's input and another API's stop reasons use some of the same words. */
const NAMESAKES = ['src/run/effects/hooks.ts', 'src/model/providers/pi/errors.ts'];

const SOURCES = ['src', 'machines'].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => join(folder, file)),
);

/** The files outside the `allowed` paths in which the pattern is found. */
function breaches(pattern, allowed) {
  const found = SOURCES.filter((path) => pattern.test(readFileSync(join(ROOT, path), 'utf8')));

  expect(found).not.toEqual([]);
  return found.filter((path) => !allowed.some((start) => path.startsWith(start)));
}

test("only the Messages API's folder imports its SDK, types included", () => {
  expect(breaches(/'@anthropic-ai\/sdk/, [PROVIDER])).toEqual([]);
  expect(breaches(/'@anthropic-ai\/\w+-sdk/, ['src/model/providers/clouds/'])).toEqual([]);
});

test("only the Messages API's folder and its stand-ins know the fields of its blocks", () => {
  const fields =
    /\b(tool_use(_id)?|tool_result|is_error|redacted_thinking|cache_control|stop_reason|content_block\w*|\w+_input_tokens)\b|\bblock\.thinking\b/;

  expect(breaches(fields, [PROVIDER, ...STAND_INS, ...NAMESAKES])).toEqual([]);
});

test("only src/model/ reaches into a provider's folder", () => {
  expect(breaches(/providers\/[\w-]+\//, ['src/model/'])).toEqual([]);
});

test.each(['src/index.ts', 'src/cli/main.ts'])('%s loads the SDK only on demand', async (entry) => {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    logLevel: 'silent',
  });

  // The command loads the library on demand too, so the search starts from the run as well.
  const loaded = new Set([entry, 'src/run/session/dependencies.ts']);
  for (const path of loaded) {
    const imports = metafile.inputs[path]?.imports ?? [];
    for (const one of imports) if (one.kind === 'import-statement') loaded.add(one.path);
  }

  expect(loaded).toContain(`${PROVIDER}index.ts`);
  expect([...loaded].filter((path) => path.startsWith('@anthropic-ai/'))).toEqual([]);
});
