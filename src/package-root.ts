import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A path inside the installed package, the same from the bundle and from the source. */
export function packagePath(...parts: string[]): string {
  let directory = import.meta.dirname;
  while (!existsSync(join(directory, 'package.json'))) directory = dirname(directory);

  return join(directory, ...parts);
}
