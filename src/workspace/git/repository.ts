import { UsageError } from '../../errors.ts';
import { commitTree, emptyTree, mergeBase, resolveCommit } from './commits.ts';
import { fields, git, spawnGit } from './run.ts';

export interface Repository {
  /** The top of the user's checkout. */
  root: string;
  /** The `.git` folder that all worktrees share. */
  commonDir: string;
  /** The commit checked out, or null before the first commit. */
  head: string | null;
}

/** `merge-tree --write-tree` arrived in this version. */
const OLDEST_GIT = '2.38';
const TOO_OLD = `Your git is too old: install version ${OLDEST_GIT} or later.`;

const SUBMODULE_MODE = '160000';
const LFS_POINTER = '^version https://git-lfs.github.com/spec/';

export async function findRepository(cwd: string): Promise<Repository> {
  const paths = ['--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const { code, stdout, stderr } = await spawnGit(
    cwd,
    ['rev-parse', ...paths, '--verify', '--quiet', 'HEAD'],
    { accept: 'any' },
  ).catch(() => {
    throw new UsageError(`Cannot run git in ${cwd}: install git and put it on your PATH.`);
  });

  const [root, commonDir, head] = stdout.split('\n');
  // An old git prints back the flag that it does not know.
  if (root?.startsWith('--')) throw new UsageError(TOO_OLD);
  if (code <= 1 && root && commonDir) return { root, commonDir, head: head || null };

  if (/not a git repository|must be run in a work tree/.test(stderr)) {
    throw new UsageError(
      `${cwd} is not in a git repository's checkout: change to one, or run \`git init\`.`,
    );
  }
  throw new UsageError(`Git cannot open the repository at ${cwd}: ${stderr.trim()}`);
}

/** The commit that a run starts from. */
export async function pinBase(repository: Repository): Promise<string> {
  return (
    repository.head ?? commitTree(repository, await emptyTree(repository), [], 'Start the project')
  );
}

/** The staged, changed and untracked paths that a run from HEAD leaves out. */
export async function unsavedPaths(repository: Repository): Promise<string[]> {
  const { stdout } = await spawnGit(repository.root, [
    ...['--no-optional-locks', 'status', '--porcelain', '-z'],
    ...['--no-renames', '--untracked-files=normal'],
  ]);
  return [...new Set(fields(stdout).map((entry) => entry.slice('XY '.length)))];
}

/** Refuses what would give agents an incomplete checkout, or fail at the first merge. */
export async function assertSupported({ root }: Repository, base: string): Promise<void> {
  const [version, folders, lfsFile] = await Promise.all([
    spawnGit(root, ['version']),
    spawnGit(root, ['ls-tree', '-r', '-d', '-z', base]),
    findLfsFile(root, base),
  ]);

  const installed = version.stdout.match(/\d+\.\d+/)?.[0] ?? OLDEST_GIT;
  if (installed.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0) {
    throw new UsageError(TOO_OLD);
  }

  // With or without `.gitmodules`, git would drop whatever an agent wrote in such a folder.
  const link = fields(folders.stdout).find((entry) => entry.startsWith(SUBMODULE_MODE));
  const path = link?.slice(link.indexOf('\t') + 1) ?? lfsFile;
  if (path) {
    const feature = link ? 'submodules' : 'Git LFS';
    throw new UsageError(
      `This repository uses ${feature} (see ${path}), which Partitur cannot check out for ` +
        `its agents: start from a commit that does without ${feature}.`,
    );
  }
}

async function findLfsFile(root: string, base: string): Promise<string | undefined> {
  const first = async (pattern: string, ...paths: string[]) => {
    const args = ['grep', '-lzE', '--no-color', '-e', pattern, base, '--', ...paths];
    const { stdout } = await spawnGit(root, args, { accept: [0, 1] });
    return fields(stdout)[0]?.slice(`${base}:`.length);
  };

  // Templates give the attribute to kinds of file that a project may never have.
  return (await first('^[^#]*filter=lfs', '*.gitattributes')) && first(LFS_POINTER);
}

/**
 * Pins `BASE..HEAD` for a review, measured from the merge base. Either side may be left out: the
 * head is then HEAD, and the base the default branch, or the last commit's parent when on it.
 */
export async function resolveRange(
  repository: Repository,
  range = '',
): Promise<{ base: string; head: string; files: string[] }> {
  const [from, to] = range.split(/\.{2,3}/);
  const head = await requireCommit(repository, to || 'HEAD');
  const base = from
    ? await mergeBase(repository, await requireCommit(repository, from), head)
    : await defaultBase(repository, head);

  if (!base) {
    throw new UsageError(
      `Found no commit that ${range || 'HEAD'} starts from: name a range such as main..HEAD, ` +
        'and in a shallow clone run `git fetch --unshallow` first.',
    );
  }
  return { base, head, files: await changedFiles(repository, base, head) };
}

export async function changedFiles(
  repository: Repository,
  from: string,
  to: string,
): Promise<string[]> {
  const args = ['diff-tree', '-r', '-z', '--name-only', from, to];
  return fields((await spawnGit(repository.root, args)).stdout);
}

/** A file's text at a commit, or null if the commit has no such file. */
export async function readAt(
  repository: Repository,
  commit: string,
  path: string,
): Promise<string | null> {
  const args = ['cat-file', 'blob', `${commit}:${path}`];
  const { code, stdout } = await spawnGit(repository.root, args, { accept: 'any' });
  return code === 0 ? stdout : null;
}

export async function listFiles(
  repository: Repository,
  commit: string,
  glob?: string,
): Promise<string[]> {
  const { stdout } = await git(repository.root, ['ls-tree', '-r', '-z', '--name-only', commit]);
  if (!glob) return fields(stdout);

  const { default: picomatch } = await import('picomatch');
  const matches = picomatch(glob, { dot: true });
  return fields(stdout).filter((path) => matches(path));
}

export async function requireCommit(repository: Repository, revision: string): Promise<string> {
  const commit = await resolveCommit(repository, revision);
  if (commit) return commit;

  throw new UsageError(`This repository has no commit "${revision}": check the name, or fetch it.`);
}

async function defaultBase(repository: Repository, head: string): Promise<string | null> {
  for (const name of ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master']) {
    const trunk = await resolveCommit(repository, name);
    if (!trunk) continue;

    const base = await mergeBase(repository, trunk, head);
    if (base !== head) return base;
    break;
  }
  return resolveCommit(repository, `${head}^`);
}
