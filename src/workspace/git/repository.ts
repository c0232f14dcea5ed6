import { UsageError } from '../../../machines/shared/errors.ts';
import { commitTree, emptyTree, resolveCommit } from './commits.ts';
import { fields, git, spawnGit } from './run.ts';

export interface Repository {
  /** The top of the user's checkout. */
  root: string;
  /** The `.git` folder that all worktrees share. */
  commonDir: string;
  /** The commit checked out, or null before the first commit. */
  head: string | null;
  /** Where the user stands, from the root, which is `.`. */
  folder: string;
}

/** `merge-tree --write-tree` arrived in this version. */
const OLDEST_GIT = '2.38';
const TOO_OLD = `Your git is too old: install version ${OLDEST_GIT} or later.`;

export async function findRepository(cwd: string): Promise<Repository> {
  const paths = ['--path-format=absolute', '--show-toplevel', '--git-common-dir', '--show-prefix'];
  const { code, stdout, stderr } = await spawnGit(
    cwd,
    ['rev-parse', ...paths, '--verify', '--quiet', 'HEAD'],
    { accept: 'any' },
  ).catch(() => {
    throw new UsageError(`Cannot run git in ${cwd}: install git and put it on your PATH.`, {
      code: 'ENVIRONMENT',
    });
  });

  const [root, commonDir, prefix, head] = stdout.split('\n');
  // An old git prints back the flag that it does not know.
  if (root?.startsWith('--')) throw new UsageError(TOO_OLD, { code: 'ENVIRONMENT' });
  if (code <= 1 && root && commonDir) {
    return { root, commonDir, head: head || null, folder: prefix?.replace(/\/$/, '') || '.' };
  }

  if (/not a git repository|must be run in a work tree/.test(stderr)) {
    throw new UsageError(
      `${cwd} is not in a git repository's checkout: change to one, or run \`git init\`.`,
      { code: 'NO_REPOSITORY' },
    );
  }
  throw new UsageError(`Git cannot open the repository at ${cwd}: ${stderr.trim()}`, {
    code: 'NO_REPOSITORY',
  });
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

export async function assertRecentGit({ root }: Repository): Promise<void> {
  const { stdout } = await spawnGit(root, ['version']);

  const installed = stdout.match(/\d+\.\d+/)?.[0] ?? OLDEST_GIT;
  if (installed.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0) {
    throw new UsageError(TOO_OLD, { code: 'ENVIRONMENT' });
  }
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

/** The path of every file in a commit. */
export async function listFiles({ root }: Repository, commit: string): Promise<string[]> {
  return fields((await git(root, ['ls-tree', '-r', '-z', '--name-only', commit])).stdout);
}

export async function requireCommit(repository: Repository, revision: string): Promise<string> {
  const commit = await resolveCommit(repository, revision);
  if (commit) return commit;

  throw new UsageError(`This repository has no commit "${revision}": check the name, or fetch it.`);
}
