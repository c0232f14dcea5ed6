import { fields, GitError, git, spawnGit } from './run.ts';

/** Any folder of the repository. Nothing here reads or changes its files or its index. */
interface Located {
  root: string;
}

const STAND_IN = { name: 'Partitur', email: 'partitur@localhost' };

const OBJECT_ID = /^[0-9a-f]{40,}$/;

const identities = new WeakMap<Located, Record<string, string>>();

/** The commits that this process made. A hand-over asks about them at once, and git need not answer. */
const made = new WeakMap<Located, Map<string, { tree: string; parent: string | undefined }>>();

export async function resolveCommit({ root }: Located, revision: string): Promise<string | null> {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`];
  return (await spawnGit(root, args, { accept: [0, 1] })).stdout.trim() || null;
}

export async function mergeBase({ root }: Located, a: string, b: string): Promise<string | null> {
  return (await spawnGit(root, ['merge-base', a, b], { accept: [0, 1] })).stdout.trim() || null;
}

export async function contains(repository: Located, head: string, commit: string) {
  return (await mergeBase(repository, head, commit)) === commit;
}

/** The subjects of the latest commits, which show how the repository writes them. */
export async function recentSubjects({ root }: Located, commit: string): Promise<string[]> {
  const args = ['rev-list', '--no-commit-header', '--no-merges', '--max-count=6', '--format=%s'];
  return (await spawnGit(root, [...args, commit])).stdout.split('\n').filter(Boolean);
}

export async function treeOf(repository: Located, commit: string): Promise<string> {
  const known = made.get(repository)?.get(commit)?.tree;
  const args = ['rev-parse', '--verify', `${commit}^{tree}`];
  return known ?? (await git(repository.root, args)).stdout.trim();
}

export async function parentOf(repository: Located, commit: string): Promise<string | null> {
  return made.get(repository)?.get(commit)?.parent ?? resolveCommit(repository, `${commit}^`);
}

export async function emptyTree({ root }: Located): Promise<string> {
  return (await spawnGit(root, ['mktree'])).stdout.trim();
}

/** Whether this is the commit that stands in for the base of a repository with no commits. */
export async function isEmptyCommit(repository: Located, commit: string): Promise<boolean> {
  return (await treeOf(repository, commit)) === (await emptyTree(repository));
}

/** Merges with no checkout. Where files conflict, the tree holds them with markers. */
export async function mergeTrees(
  { root }: Located,
  ours: string,
  theirs: string,
): Promise<{ tree: string; clean: boolean; conflicts: string[] }> {
  const flags = ['--write-tree', '-z', '--name-only', '--no-messages'];
  const args = ['merge-tree', ...flags, '--allow-unrelated-histories', ours, theirs];
  const { code, stdout, stderr } = await git(root, args, { accept: [0, 1] });

  const [tree, ...conflicts] = fields(stdout);
  if (!tree) throw new GitError(`git failed: ${stderr.trim()}`);
  return { tree, clean: code === 0, conflicts };
}

export async function commitTree(
  repository: Located,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((id) => ['-p', id]), tree];
  const { stdout } = await spawnGit(repository.root, args, {
    input: `${message.replaceAll('\0', '').trim()}\n`,
    env: await missingIdentity(repository),
  });
  const commit = stdout.trim();

  // A name may come to mean another object.
  if ([tree, ...parents].every((id) => OBJECT_ID.test(id))) {
    const known = made.get(repository) ?? new Map();
    made.set(repository, known.set(commit, { tree, parent: parents[0] }));
  }
  return commit;
}

/** Stands in for whichever of name and address the user has not set, so git never guesses. */
async function missingIdentity(repository: Located): Promise<Record<string, string>> {
  const known = identities.get(repository);
  if (known) return known;

  const args = ['config', '--get-regexp', '^(user|author|committer)\\.(name|email)$'];
  const { stdout } = await spawnGit(repository.root, args, { accept: [0, 1] });
  const env: Record<string, string> = {};

  for (const role of ['author', 'committer']) {
    for (const [field, standIn] of Object.entries(STAND_IN)) {
      const variable = `GIT_${role}_${field}`.toUpperCase();
      const isSet = new RegExp(`^(user|${role})\\.${field} \\S`, 'm').test(stdout);
      if (!isSet && !process.env[variable]) env[variable] = standIn;
    }
  }

  identities.set(repository, env);
  return env;
}
