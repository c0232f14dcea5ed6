import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { register } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { init, parse } from 'es-module-lexer';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import { packagePath } from '../../package-root.ts';
import { checkedProtocol } from './check.ts';

/**
 * A protocol file gets the charts of the Partitur that runs it, even one that is installed globally.
 * It gets Partitur's XState and zod where it has none of its own.
 */
const RESOLVE_HOOK = `
  let parentURL;
  export const initialize = (url) => { parentURL = url; };
  export function resolve(name, context, next) {
    const own = () => next(name, { ...context, parentURL });
    if (/^partitur(\\/|$)/.test(name)) return own();
    return /^(xstate|zod)(\\/|$)/.test(name) ? next(name, context).catch(own) : next(name, context);
  }`;

let isHooked = false;

function unusable(file: string, cause: unknown): UsageError {
  const message = `The protocol ${file} cannot be loaded: ${stripVTControlCharacters(messageOf(cause))}`;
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
      const source = new TextDecoder().decode(await readFile(new URL(url)));
      // Git may check the same file out with other line endings.
      hash.update(`${source.replaceAll('\r\n', '\n')}\0`);

      for (const { specifier } of parse(source, url)[0]) {
        if (specifier?.startsWith('.')) urls.add(new URL(specifier, url).href);
      }
    }
  } catch (error) {
    throw unusable(file, error);
  }
  return hash.digest('hex');
}

export async function importProtocol(path: string): Promise<ProtocolDefinition> {
  const file = resolve(path);
  const digest = await digestOf(file);

  if (!isHooked) {
    const data = pathToFileURL(packagePath('package.json')).href;
    register(`data:text/javascript,${encodeURIComponent(RESOLVE_HOOK)}`, { data });
    isHooked = true;
  }

  // Node keeps a module for good, so each version of the file is another module.
  const module = await import(`${pathToFileURL(file).href}?${digest}`).catch((error) => {
    throw unusable(file, error);
  });
  return checkedProtocol(`The default export of ${file}`, module.default);
}
