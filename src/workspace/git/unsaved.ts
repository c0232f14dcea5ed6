import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { looksSecret } from '../../project/files.ts';
import { commitTree, treeOf } from './commits.ts';
import { withIndexOf } from './compare.ts';
import { changedFiles, type Repository } from './repository.ts';
import { fields, git, spawnGit } from './run.ts';

/** Makes a commit of the user's files as they are, on top of `head`, through an index of its own. */
export async function commitUnsaved(
  repository: Repository,
  head: string,
): Promise<{ commit: string | null; included: string[]; leftOut: string[] }> {
  const { root } = repository;
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const entries = fields((await spawnGit(root, status)).stdout).map((entry) => ({
    code: entry.slice(0, 2),
    path: entry.slice('XY '.length),
  }));

  const isLeftOut = ({ code, path }: (typeof entries)[number]) =>
    code === '??' && (path.endsWith('/') || looksSecret(path));
  const wanted = entries.filter((entry) => !isLeftOut(entry));
  // A file that was taken out of git may still be on disk, ignored, and must stay out.
  const removed = wanted.filter(({ code }) => code === 'D ');
  const present = wanted.filter(({ code }) => code !== 'D ');

  const tree = await withIndexOf(repository, head, async (env) => {
    const update = (flags: string[], some: typeof entries) =>
      spawnGit(root, ['update-index', ...flags, '-z', '--stdin'], {
        env,
        input: some.map(({ path }) => `${path}\0`).join(''),
      });

    await update(['--force-remove'], removed);
    await update(['--add', '--remove', '--replace'], present);
    return (await spawnGit(root, ['write-tree'], { env })).stdout.trim();
  });
  const isSame = tree === (await treeOf(repository, head));

  return {
    commit: isSame ? null : await commitTree(repository, tree, [head], 'Save edits in progress'),
    included: await changedFiles(repository, head, tree),
    leftOut: entries.filter(isLeftOut).map(({ path }) => path),
  };
}

/**
 * Does what committing the unsaved edits would have done: moves HEAD and the index to `commit`,
 * and touches no file. If `next` fails, both are put back.
 */
export async function whileCommitted(
  repository: Repository,
  { head, commit, paths }: { head: string | null; commit: string; paths: string[] },
  next: () => Promise<void>,
): Promise<void> {
  const { root } = repository;
  const where = ['rev-parse', '--path-format=absolute', '--git-path', 'index'];
  const index = (await git(root, where)).stdout.trimEnd();
  const before = existsSync(index) ? readFileSync(index) : null;

  const reset = ['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', commit];
  await spawnGit(root, ['--literal-pathspecs', ...reset], { input: paths.join('\0') });

  try {
    await spawnGit(root, ['update-ref', '-m', 'partitur: land', 'HEAD', commit, head ?? '']);
    await next();
  } catch (error) {
    const back = head ? ['HEAD', head, commit] : ['-d', 'HEAD', commit];
    await spawnGit(root, ['update-ref', '-m', 'partitur: undo', ...back], { accept: 'any' });

    if (before) {
      writeFileSync(`${index}.lock`, before, { flag: 'wx' });
      renameSync(`${index}.lock`, index);
    } else {
      rmSync(index, { force: true });
    }
    throw error;
  }
}
