import { excludingByProducts, toolFoldersAmong } from './by-products.ts';
import { AS_CHANGES, type Change, changesIn, indexLine } from './changes.ts';
import { onlyNormalised } from './normalised.ts';
import { dependencyFolderOf, isProvided, type Provided, withFolders } from './provided.ts';
import { fields } from './run.ts';
import type { Submodule } from './submodules.ts';
import { textOf, type WorktreeGit } from './worktree-git.ts';

export interface Staged {
  tree: string;
  /** What differs from the base. */
  changes: Change[];
  /** New files whose names git refuses. */
  refused: string[];
  /** New folders that are a tool's own, and stay out though git does not ignore them. */
  toolFolders: string[];
}

interface Staging {
  base: string;
  /** The tree whose files count as tracked: that of the base, or one that was laid over it. */
  tracked: string;
  provided: Provided;
  /** Files that an agent wrote on purpose, which are work whatever they look like. */
  meant: ReadonlySet<string>;
  submodules: Submodule[];
}

/** Makes the index hold the work: all files but the provided ones and the by-products. */
export async function stage(git: WorktreeGit, staging: Staging): Promise<Staged> {
  const { base, meant } = staging;
  const { found, decoys } = await updateAndFindNew(git, staging);

  const toolFolders = new Set(toolFoldersAmong(found.map(textOf).filter((p) => !meant.has(p))));
  const isWork = (path: string) =>
    meant.has(path) || !withFolders(path).some((folder) => toolFolders.has(folder));
  const added = found.filter((raw) => isWork(textOf(raw)));

  const update = async (flags: string[], input: string[]) => {
    const diff = ['diff-index', '--cached', ...AS_CHANGES, base];
    const commands = [['update-index', '-z', ...flags], ['write-tree'], diff];
    const output = await git.runRaw(commands, input.join(''));
    const cut = output.indexOf('\n');
    return { tree: output.slice(0, cut), changes: changesIn(output.slice(cut + 1)) };
  };

  let staged = await update(
    ['--add', '--remove', '--replace', '--stdin'],
    [...decoys, ...added.filter((path) => !isFolder(path))].map((path) => `${path}\0`),
  );

  const unmeant = staged.changes.filter(({ path }) => !meant.has(path));
  const undo = await onlyNormalised(git, base, unmeant);
  if (undo.length > 0) {
    const lines = undo.map(({ raw, before }) => indexLine(raw, before));
    staged = await update(['--index-info'], lines);
  }

  // Git skips a name that it will not store, and reports success.
  const stored = new Set(staged.changes.map(({ raw }) => raw));
  const refused = added.filter((raw) => !stored.has(raw)).map(textOf);
  return { ...staged, refused, toolFolders: [...toolFolders] };
}

/** Stages the files that the base has, and lists the others as raw text. */
async function updateAndFindNew(git: WorktreeGit, staging: Staging) {
  const { base, tracked, provided, meant, submodules } = staging;
  const listNew = [
    ...['ls-files', '-z', '--others', excludingByProducts(git.gitDir, meant), '--exclude-standard'],
    ...[...provided]
      .filter((path) => dependencyFolderOf(path) === path)
      .map((path) => `--exclude=/${path}`),
  ];
  const newAfter = async (commands: string[][], input?: string) =>
    fields(await git.runRaw([...commands, listNew], input)).filter(
      (path) => isFolder(path) || !isProvided(provided, textOf(path)),
    );

  let found = await newAfter([
    ['read-tree', '--reset', tracked],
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
  // It looks inside once the index has an entry there, unless it refuses the folder's name.
  const decoys: string[] = [];
  for (;;) {
    const entries = found
      .filter(isFolder)
      .map((folder) => `${folder}.partitur-decoy`)
      .filter((entry) => !decoys.includes(entry));
    if (entries.length === 0) return { found, decoys };

    const input = entries.map((path) => indexLine(path, { mode: '100644', id: base })).join('');
    decoys.push(...entries);
    found = await newAfter([['update-index', '-z', '--index-info']], input);
  }
}

function isFolder(path: string): boolean {
  return path.endsWith('/');
}
