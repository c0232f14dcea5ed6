import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { hasCode } from '../store/disk.ts';
import { assertSmall, type ProjectFiles } from './files.ts';

/** The user's own folder of instructions and roles, as paths and messages spell it. */
export const USER_FOLDER = '~/.claude';

export function isUsers(path: string): boolean {
  return path.startsWith('~/');
}

/** The same files, with the user's own under `~/`. Those are theirs, so any link is followed. */
export function withUserFiles(files: ProjectFiles, { HOME } = process.env): ProjectFiles {
  function inHome<T>(path: string, use: (absolute: string) => T): T | undefined {
    try {
      return HOME ? use(join(HOME, path.slice(1))) : undefined;
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) return undefined;
      throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`, { code: 'FILE_ACCESS' });
    }
  }

  const read = (path: string) =>
    inHome(path, (absolute) => {
      const stats = statSync(absolute);
      assertSmall(path, stats.size);
      return stats.isFile() ? readFileSync(absolute, 'utf8') : undefined;
    });
  const list = (path: string) => inHome(path, (absolute) => readdirSync(absolute)) ?? [];

  return {
    hasUsers: true,
    read: async (path) => (isUsers(path) ? read(path) : files.read(path)),
    list: async (path) => (isUsers(path) ? list(path) : files.list(path)),
    isIgnored: async (path) => !isUsers(path) && ((await files.isIgnored?.(path)) ?? false),
  };
}
