import { dependencyFolderOf, isProvided, type Provided } from './provided.ts';
import { fields } from './run.ts';
import type { Submodule } from './submodules.ts';
import { textOf, type WorktreeGit } from './worktree-git.ts';

/** Makes the index hold all files but the provided ones. Returns its tree and what differs from `base`. */
export async function stage(
  git: WorktreeGit,
  provided: Provided,
  base: string,
  submodules: Submodule[],
): Promise<{ tree: string; files: string[] }> {
  const listNew = [
    ...['ls-files', '-z', '--others', '--exclude-standard'],
    ...[...provided]
      .filter((path) => dependencyFolderOf(path) === path)
      .map((path) => `--exclude=/${path}`),
  ];
  const newAfter = async (commands: string[][], input?: string) =>
    fields(await git.runRaw([...commands, listNew], input)).filter(
      (path) => isFolder(path) || !isProvided(provided, textOf(path)),
    );

  let added = await newAfter([
    ['read-tree', '--reset', base],
    ['add', '--update'],
    // A commit that an agent made in a submodule exists nowhere else.
    ...submodules.map(({ commit, path }) => [
      'update-index',
      '--add',
      '--cacheinfo',
      `160000,${commit},${path}`,
    ]),
  ]);

  // Git lists a nested repository as a folder, and would commit a link in place of its files.
  // It looks inside once the index has an entry there.
  const decoys: string[] = [];
  while (added.some(isFolder)) {
    const entries = added.filter(isFolder).map((folder) => `${folder}.partitur-decoy`);
    const input = entries.map((path) => `100644 ${base}\t${path}\0`).join('');
    decoys.push(...entries);
    added = await newAfter([['update-index', '-z', '--index-info']], input);
  }

  const output = await git.runRaw(
    [
      ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
      ['write-tree'],
      ['diff-index', '--cached', '--name-only', '-z', base],
    ],
    [...decoys, ...added].map((path) => `${path}\0`).join(''),
  );
  const cut = output.indexOf('\n');
  return { tree: output.slice(0, cut), files: fields(textOf(output.slice(cut + 1))) };
}

function isFolder(path: string): boolean {
  return path.endsWith('/');
}
