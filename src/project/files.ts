import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import { hasCode, isWithin } from '../store/disk.ts';
import { spawnGit } from '../workspace/git/run.ts';

/** A repository's files, on disk or in a commit. Paths are relative to its root, which is `.`. */
export interface ProjectFiles {
  /** Undefined when there is no such file. */
  read(path: string): Promise<string | undefined>;
  /** The names in a folder. Empty when there is no such folder. */
  list(directory: string): Promise<string[]>;
  /** Whether git ignores the file. The files of a commit have no need of this. */
  isIgnored?(path: string): Promise<boolean>;
}

/** The path is a link that must not be followed. */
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
    throw new UsageError(`${path} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB. Shorten it.`);
  }
}

/** The files of a working tree. No link leads out of it, or to a secret inside it. */
export function filesOnDisk(directory: string): ProjectFiles {
  const root = realpathSync.native(directory);

  /** Gives `use` the path with its links resolved, unless nothing is there. */
  async function at<T>(path: string, use: (real: string) => T): Promise<Awaited<T> | undefined> {
    try {
      const real = realpathSync.native(join(root, path));
      if (!isWithin(root, real)) throw new RefusedLinkError(`${path} leads out of the repository.`);
      return await use(real);
    } catch (error) {
      if (error instanceof UsageError) throw error;
      if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG')) return undefined;
      throw new UsageError(`Cannot read ${path} (${messageOf(error)}). Check its permissions.`);
    }
  }

  async function readFile(path: string, real: string): Promise<string | undefined> {
    const stats = statSync(real);
    if (!stats.isFile()) return undefined;

    // Ignored Markdown is somebody's own notes or roles. Any other ignored file may hold secrets.
    const target = relative(root, real);
    const isLink = real !== join(root, path);
    if (isLink && !target.endsWith('.md') && (looksSecret(target) || (await ignores(root, real)))) {
      throw new RefusedLinkError(`${path} leads to ${target}, which may hold secrets.`);
    }

    assertSmall(path, stats.size);
    return readFileSync(real, 'utf8');
  }

  return {
    read: (path) => at(path, (real) => readFile(path, real)),
    list: async (path) => (await at(path, (real) => readdirSync(real))) ?? [],
    isIgnored: async (path) => (await at(path, (real) => ignores(root, real))) ?? false,
  };
}

/** Exit code 1 means "not ignored". A file that git cannot judge counts as ignored. */
async function ignores(root: string, path: string): Promise<boolean> {
  const { code } = await spawnGit(root, ['check-ignore', '--quiet', '--', path], { accept: 'any' });
  return code !== 1;
}
