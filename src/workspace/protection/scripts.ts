import { posix } from 'node:path';
import { readScript } from '../../policy/script.ts';
import { parseManifest } from './partly-protected.ts';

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

/** What a check comes to, once its shell scripts, package scripts and recipes are opened. */
export interface Scripts {
  /** The files that it executes. */
  files: Set<string>;
  /** Its simple commands, in order. */
  steps: string[];
}

function commandsIn(file: string, text: string): string | undefined {
  if (/makefile$/i.test(file)) return text.match(/(?<=^\t[@+-]*)[^@+-].*/gm)?.join('\n');
  return /\.(ba)?sh$/.test(file) || /^#!.*sh\b/.test(text) ? text : undefined;
}

export async function scriptsOf(
  check: string,
  read: (path: string) => Promise<string | null>,
): Promise<Scripts> {
  const scripts: Scripts = { files: new Set(), steps: [] };
  const opened = new Set<string>();

  async function packageScripts(words: string[], folder: string): Promise<string[]> {
    if (!PACKAGE_MANAGER.test(words[0] ?? '')) return [];

    const named =
      parseManifest((await read(posix.join(folder, 'package.json'))) ?? '')?.scripts ?? {};
    return words
      .filter((word) => Object.hasOwn(named, word))
      .flatMap((name) => [`pre${name}`, name, `post${name}`].flatMap((one) => named[one] ?? []));
  }

  async function follow(command: string, start: string): Promise<void> {
    if (opened.has(`${start} ${command}`)) return;
    opened.add(`${start} ${command}`);
    let folder = start;

    for (const { words } of (await readScript(command)).parts) {
      if (words[0] === 'cd') folder = posix.join(folder, words[1] ?? '.');
      const inner = await packageScripts(words, folder);

      for (const file of filesRunBy(words).map((name) => posix.join(folder, name))) {
        scripts.files.add(file);
        const commands = commandsIn(file, (await read(file)) ?? '');
        if (commands) inner.push(commands);
      }

      if (inner.length === 0) scripts.steps.push(words.join(' '));
      for (const one of inner) await follow(one, folder);
    }
  }

  await follow(check, '.');
  return scripts;
}
