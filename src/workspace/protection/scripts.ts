import { posix } from 'node:path';
import { readScript } from '../../policy/script.ts';
import { parseManifest } from './shared-files.ts';

const INTERPRETER =
  /^(\.|source|(ba|da|z)?sh|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;

/** The files that these programs take their commands from. */
const RECIPES = new Map([
  ['make', ['GNUmakefile', 'makefile', 'Makefile']],
  ['just', ['justfile', 'Justfile']],
]);

function filesRunBy(words: string[]): string[] {
  const [program = '', ...operands] = words.filter((word) => !word.startsWith('-'));
  const interpreter = [program, ...operands].findIndex((word) =>
    INTERPRETER.test(posix.basename(word)),
  );
  const script = operands.slice(interpreter).find((word) => /[./]/.test(word));

  return [
    ...(program.includes('/') ? [program] : []),
    ...(interpreter >= 0 && script ? [script] : []),
    ...(RECIPES.get(program) ?? []),
  ];
}

/** The files that a command executes, itself or through the scripts of a package.json. */
export async function scriptsOf(
  check: string,
  read: (path: string) => Promise<string | null>,
): Promise<Set<string>> {
  const files = new Set<string>();
  const commands = new Map([['', { command: check, start: '.' }]]);

  // The loop also visits what it adds.
  for (const { command, start } of commands.values()) {
    let folder = start;

    for (const { words } of (await readScript(command)).parts) {
      const [program = '', operand = '.'] = words;
      if (program === 'cd') folder = posix.join(folder, operand);
      for (const file of filesRunBy(words)) files.add(posix.join(folder, file));
      if (!PACKAGE_MANAGER.test(program)) continue;

      const { scripts = {} } =
        parseManifest((await read(posix.join(folder, 'package.json'))) ?? '') ?? {};
      for (const [name, script] of Object.entries(scripts)) {
        if (words.includes(name) || words.includes(name.replace(/^(pre|post)/, '')))
          commands.set(`${folder} ${name}`, { command: script, start: folder });
      }
    }
  }
  return files;
}
