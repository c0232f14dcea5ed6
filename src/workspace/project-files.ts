import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import {
  assertSmall,
  type CommitFiles,
  looksSecret,
  type ProjectFiles,
  RefusedLinkError,
} from '../project/files.ts';
import { hasCode, isWithin } from '../store/disk.ts';
import { batched } from './batched.ts';
import { blobsOf } from './git/blobs.ts';
import type { Repository } from './git/repository.ts';
import { fields, gitArgv, spawnArgv, spawnGit } from './git/run.ts';

/** As many as git follows in one path. */
const MOST_LINKS = 40;

/** The files of a commit. Git follows a link only as far as it stays inside that commit. */
export function filesAt({ root }: Pick<Repository, 'root'>, commit: string): CommitFiles {
  const nameOf = (path: string) => `${commit}:${posix.normalize(path).replace(/^\.$/, '')}`;
  const texts = new Map<string, Promise<string | undefined>>();
  /** The blob of each link, by its path. */
  let links: Promise<Map<string, string>> | undefined;

  const entryOf = batched((names: string[]) => entriesOf(root, names));
  const bytesOf = batched((ids: string[]) => blobsOf({ root }, ids));

  async function find(path: string, type: 'blob' | 'tree') {
    // Git reads a name from each line.
    const entry = path.includes('\n') ? undefined : await entryOf(nameOf(path));
    return entry?.type === type ? entry : undefined;
  }

  async function read(path: string) {
    const blob = await find(path, 'blob');
    if (!blob) return undefined;

    assertSmall(path, blob.size);
    return String(await bytesOf(blob.id));
  }

  async function readLinks() {
    const listing = fields((await spawnGit(root, ['ls-tree', '-r', '-z', commit])).stdout);
    const found = listing.flatMap((line) => {
      const [, id, path] = /^120000 blob (\w+)\t(.*)$/s.exec(line) ?? [];
      return id && path ? [[path, id] as const] : [];
    });
    return new Map(found);
  }

  async function realPath(path: string) {
    links ??= readLinks();
    const known = await links;
    const names = path.split('/');
    let real = '.';

    for (let followed = 0; names.length > 0; ) {
      const next = posix.join(real, names.shift() ?? '');
      const link = known.get(next);
      if (!link) real = next;
      else if (++followed > MOST_LINKS) return undefined;
      else names.unshift(...String(await bytesOf(link)).split('/'));
    }
    return real;
  }

  return {
    realPath,

    read(path) {
      const text = texts.get(path) ?? read(path);
      texts.set(path, text);
      return text;
    },

    async list(directory) {
      const tree = directory === '.' ? commit : (await find(directory, 'tree'))?.id;
      return tree
        ? fields((await spawnGit(root, ['ls-tree', '-z', '--name-only', tree])).stdout)
        : [];
    },

    async grep(folder, pattern, globs) {
      const prefix = folder === '.' ? '' : `${folder}/`;
      const paths = globs.map((glob) => `:(glob)${prefix.replace(/[*?[\\]/g, '\\$&')}${glob}`);
      const search = ['grep', '-lzE', '--no-color', '-e', pattern, commit, '--', ...paths];

      const { stdout } = await spawnGit(root, search, { accept: [0, 1] });
      return fields(stdout).map((name) => name.slice(`${commit}:${prefix}`.length));
    },
  };
}

/** The object that each `COMMIT:path` leads to, if it leads to one. */
async function entriesOf(root: string, names: string[]) {
  const argv = gitArgv(['cat-file', '--batch-check', '--follow-symlinks']);
  const options = { input: `${names.join('\n')}\n`, encoding: 'latin1' } as const;
  const { stdout } = await spawnArgv(root, argv, options);
  let start = 0;

  return names.map(() => {
    const line = stdout.slice(start, stdout.indexOf('\n', start));
    // After a link that it cannot follow, git prints a path of this many bytes.
    const more = /^(?:symlink|dangling|loop|notdir) (\d+)$/.exec(line)?.[1];
    start += line.length + 1 + (more ? Number(more) + 1 : 0);

    const [, id, type, size] = /^([\da-f]+) (\w+) (\d+)$/.exec(line) ?? [];
    return id ? { id, type, size: Number(size) } : undefined;
  });
}

/** The path of every file in a commit. None if git cannot read it. */
export async function pathsAt(
  { root }: Pick<Repository, 'root'>,
  commit: string,
): Promise<string[]> {
  const listing = ['ls-tree', '-r', '-z', '--name-only', commit];
  return fields((await spawnGit(root, listing, { accept: 'any' })).stdout);
}

/** The files of a working tree. No link leads out of it, or to a secret inside it. */
export function filesOnDisk(directory: string): ProjectFiles {
  const root = realpathSync.native(directory);
  const isIgnored = batched((paths: string[]) => ignoredAmong(root, paths));

  /** Gives `use` the path with its links resolved, unless nothing is there. */
  async function at<T>(path: string, use: (real: string) => T): Promise<Awaited<T> | undefined> {
    try {
      const real = realpathSync.native(join(root, path));
      if (!isWithin(root, real))
        throw new RefusedLinkError(`${path} leads out of the repository.`, {
          code: 'INVALID_PROJECT',
        });
      return await use(real);
    } catch (error) {
      if (error instanceof UsageError) throw error;
      if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG')) return undefined;
      throw new UsageError(`Cannot read ${path} (${messageOf(error)}). Check its permissions.`, {
        code: 'FILE_ACCESS',
      });
    }
  }

  async function readFile(path: string, real: string): Promise<string | undefined> {
    const stats = statSync(real);
    if (!stats.isFile()) return undefined;

    // Ignored Markdown is somebody's own notes or roles. Any other ignored file may hold secrets.
    const target = relative(root, real);
    const isLink = real !== join(root, path);
    if (isLink && !target.endsWith('.md') && (looksSecret(target) || (await isIgnored(real)))) {
      throw new RefusedLinkError(`${path} leads to ${target}, which may hold secrets.`, {
        code: 'INVALID_PROJECT',
      });
    }

    assertSmall(path, stats.size);
    return readFileSync(real, 'utf8');
  }

  return {
    read: (path) => at(path, (real) => readFile(path, real)),
    realPath: (path) => at(path, (real) => relative(root, real)),
    list: async (path) => (await at(path, (real) => readdirSync(real))) ?? [],
    isIgnored: async (path) => (await at(path, isIgnored)) ?? false,
  };
}

/** A file that git cannot judge counts as ignored. */
export async function ignores(root: string, path: string): Promise<boolean> {
  return (await ignoredAmong(root, [path])).includes(true);
}

async function ignoredAmong(root: string, paths: string[]): Promise<boolean[]> {
  const options = { input: paths.join('\0'), accept: 'any' } as const;
  const { code, stdout } = await spawnGit(root, ['check-ignore', '-z', '--stdin'], options);
  const ignored = new Set(fields(stdout));
  if (code === 0 || code === 1) return paths.map((path) => ignored.has(path));

  // Git gives up at the first path that it cannot judge, such as one in a submodule.
  return paths.length === 1 ? [true] : Promise.all(paths.map((path) => ignores(root, path)));
}
