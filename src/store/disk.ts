import { closeSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';

export const PRIVATE_FILE = 0o600;
const PRIVATE_DIRECTORY = 0o700;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** What `action` returns, or undefined when the path that it uses does not exist. */
export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** Makes a folder and its missing parents, for their owner only and so that a power cut keeps them. */
export function makePrivateDirectory(directory: string): void {
  const path = resolve(directory);
  try {
    const first = mkdirSync(path, { recursive: true, mode: PRIVATE_DIRECTORY });
    if (first === undefined) return;

    for (let made = path; made.length >= first.length; made = dirname(made)) {
      syncDirectory(dirname(made));
    }
  } catch (error) {
    throw new UsageError(
      `Cannot create ${path} (${messageOf(error)}). Set PARTITUR_HOME to a folder that you can write to.`,
      { code: 'FILE_ACCESS' },
    );
  }
}

export function syncDirectory(directory: string): void {
  const fd = openSync(directory, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** Whether `path` is `directory` or lies below it. Neither is resolved through links. */
export function isWithin(directory: string, path: string): boolean {
  return !leadsOut(relative(directory, path));
}

export function leadsOut(relativePath: string): boolean {
  return relativePath === '..' || relativePath.startsWith(`..${sep}`);
}
