import { existsSync, realpathSync } from 'node:fs';

/** One of bubblewrap's mount options. Its last word is the path in the sandbox. */
export type Mount = [flag: string, ...paths: string[]];

export const readOnly = (path: string): Mount => ['--ro-bind-try', path, path];
export const writable = (path: string): Mount => ['--bind', path, path];

/** A path as given and with its links resolved. Git records real paths, so both must be there. */
export function spellings(path: string): string[] {
  return existsSync(path) ? [...new Set([path, realpathSync.native(path)])] : [path];
}
