import { register } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { packagePath } from '../../package-root.ts';
import { digestOf, unusable } from '../../project/protocol-file.ts';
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
    const version = context.parentURL?.match(/\\?protocol=\\w+$/)?.[0];
    if (version && name.startsWith('.')) return next(name + version, context);
    return /^(xstate|zod)(\\/|$)/.test(name) ? next(name, context).catch(own) : next(name, context);
  }`;

let isHooked = false;

export async function importProtocol(
  path: string,
): Promise<{ definition: ProtocolDefinition; digest: string }> {
  const file = resolve(path);
  const digest = await digestOf(file);

  if (!isHooked) {
    const data = pathToFileURL(packagePath('package.json')).href;
    register(`data:text/javascript,${encodeURIComponent(RESOLVE_HOOK)}`, { data });
    isHooked = true;
  }

  // Node keeps a module for good, so each version of the file and its parts is another module.
  const module = await import(`${pathToFileURL(file).href}?protocol=${digest}`).catch((error) => {
    throw unusable(file, error);
  });
  return { definition: checkedProtocol(`The default export of ${file}`, module.default), digest };
}
