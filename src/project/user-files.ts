import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { hasCode } from '../store/disk.ts';
import { assertSmall, type ProjectFiles } from './files.ts';

/** The user's own folder of instructions and roles, as paths and messages spell it. */
export const USER_FOLDER = '~/.claude';

export function isUsers(path: string): boolean {
  return path.startsWith('~/');
}

function unlessAbsent<T>(path: string, look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) return undefined;
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`, { code: 'FILE_ACCESS' });
  }
}

/** `path` is how messages name the file. */
export function readFollowingLinks(path: string, absolute: string): string | undefined {
  return unlessAbsent(path, () => {
    const stats = statSync(absolute);
    assertSmall(path, stats.size);
    return stats.isFile() ? readFileSync(absolute, 'utf8') : undefined;
  });
}

/** The same files, with the user's own under `~/`. Those are theirs, so any link is followed. */
export function withUserFiles(files: ProjectFiles, { HOME } = process.env): ProjectFiles {
  const read = (path: string) =>
    HOME ? readFollowingLinks(path, join(HOME, path.slice(1))) : undefined;
  const list = (path: string) =>
    (HOME && unlessAbsent(path, () => readdirSync(join(HOME, path.slice(1))))) || [];

  const realPath = (path: string) =>
    HOME ? unlessAbsent(path, () => realpathSync.native(join(HOME, path.slice(1)))) : undefined;

  return {
    hasUsers: true,
    read: async (path) => (isUsers(path) ? read(path) : files.read(path)),
    list: async (path) => (isUsers(path) ? list(path) : files.list(path)),
    realPath: async (path) => (isUsers(path) ? realPath(path) : files.realPath?.(path)),
    isIgnored: async (path) => !isUsers(path) && ((await files.isIgnored?.(path)) ?? false),
  };
}
