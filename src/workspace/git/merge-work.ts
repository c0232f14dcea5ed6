import { mergeTrees } from './commits.ts';
import { isLockfile } from './lockfiles.ts';
import type { Repository } from './repository.ts';
import { fields, spawnGit } from './run.ts';

export interface Merge {
  tree: string;
  clean: boolean;
  conflicts: string[];
  /** The conflicts that a tool must settle, by generating the file again. */
  generated: string[];
}

/** Only what both have: a file that one side added, moved or deleted has nothing to start over from. */
async function modifiedFiles({ root }: Repository, from: string, to: string): Promise<string[]> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=M', from, to];
  return fields((await spawnGit(root, args)).stdout);
}

/** Lockfiles, and what the user's `.gitattributes` marks as `linguist-generated`. */
async function generatedAmong({ root }: Repository, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];

  const args = ['check-attr', '-z', '--stdin', 'linguist-generated'];
  const answers = fields((await spawnGit(root, args, { input: paths.join('\0') })).stdout);

  // Each answer is a path, the attribute and its value.
  return paths.filter(
    (path, index) => isLockfile(path) || ['set', 'true'].includes(answers[index * 3 + 2] ?? ''),
  );
}

/**
 * Merges a task's work. A generated file that both sides changed is a conflict even where its lines
 * merge, because no generator would have written the result.
 */
export async function mergeWork(
  repository: Repository,
  ours: string,
  theirs: string,
): Promise<Merge> {
  const { tree, clean, conflicts } = await mergeTrees(repository, ours, theirs);
  const [notOurs, notTheirs] = await Promise.all([
    modifiedFiles(repository, ours, tree),
    modifiedFiles(repository, theirs, tree),
  ]);

  const differs = new Set(notTheirs);
  const blended = notOurs.filter((path) => differs.has(path));
  const generated = await generatedAmong(repository, blended);

  return {
    tree,
    clean: clean && generated.length === 0,
    conflicts: [...new Set([...conflicts, ...generated])],
    generated,
  };
}
