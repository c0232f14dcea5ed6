import { UsageError } from '../../machines/shared/errors.ts';

/** A repository's files, on disk or in a commit. Paths are relative to its root, which is `.`. */
export interface ProjectFiles {
  /** Undefined when there is no such file. */
  read(path: string): Promise<string | undefined>;
  /** The names in a folder. Empty when there is no such folder. */
  list(directory: string): Promise<string[]>;
  /** A file's path with its links followed: from the root, or absolute for one of the user's own. */
  realPath?(path: string): Promise<string | undefined>;
  /** Whether git ignores the file. The files of a commit have no need of this. */
  isIgnored?(path: string): Promise<boolean>;
  /** Whether paths that start with `~/` are the user's own files. */
  hasUsers?: boolean;
}

/** The files of a commit, which can also be searched. */
export interface CommitFiles extends ProjectFiles {
  /** The files below `folder` that fit one of the globs and have a line that matches. */
  grep(folder: string, pattern: string, globs: string[]): Promise<string[]>;
}

/** The path is a link that must not be followed, or one that a rule denies. */
export class RefusedLinkError extends UsageError {}

const MAX_FILE_BYTES = 1024 * 1024;

const SECRET_PATH =
  /(^|\/)(\.git(\/|$)|\.(envrc|npmrc|netrc|pypirc)$|id_(rsa|ecdsa|ed25519)$|\.env\.(?!(example|sample|template)$))|\.(env|pem|key)$/i;

/** Files that hold credentials by convention, whether or not git ignores them. */
export function looksSecret(path: string): boolean {
  return SECRET_PATH.test(path);
}

export function assertSmall(path: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES) {
    throw new UsageError(`${path} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB. Shorten it.`, {
      code: 'INVALID_PROJECT',
    });
  }
}
