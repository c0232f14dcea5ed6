import { createHash } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { init, parse } from 'es-module-lexer';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';

const NAME_IT_MJS = '\nA protocol is an ES module. In a CommonJS project, end its name with .mjs.';

export function unusable(file: string, cause: unknown): UsageError {
  const hint = cause instanceof SyntaxError && !/\.m[jt]s$/.test(file) ? NAME_IT_MJS : '';
  const message = `The protocol ${file} cannot be loaded: ${stripVTControlCharacters(messageOf(cause))}${hint}`;
  return new UsageError(message, { code: 'INVALID_PROTOCOL', cause });
}

/** Of the file and all that it imports by a relative path. It runs none of them. */
export async function digestOf(file: string): Promise<string> {
  await init();
  const hash = createHash('sha256');
  const urls = new Set([pathToFileURL(file).href]);

  try {
    // The loop also visits what it adds.
    for (const url of urls) {
      // Node follows links before it resolves imports.
      const path = await realpath(new URL(url));
      if (!(await stat(path)).isFile()) throw new Error(`${path} is not a file.`);

      const source = new TextDecoder().decode(await readFile(path));
      // Git may check the same file out with other line endings.
      hash.update(`${source.replaceAll('\r\n', '\n')}\0`);

      for (const { specifier } of parse(source, url)[0]) {
        if (specifier?.startsWith('.')) urls.add(new URL(specifier, pathToFileURL(path)).href);
      }
    }
  } catch (error) {
    throw unusable(file, error);
  }
  return hash.digest('hex');
}
