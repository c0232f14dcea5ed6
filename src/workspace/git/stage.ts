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
  /** What the index now holds, and the new folders that it has nothing of. */
  listing: { tracked: string[]; untracked: string[] };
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

const ADD = ['--add', '--remove', '--replace', '--stdin'];
const LIST = ['ls-files', '-z', '-t', '--cached', '--others', '--directory', '--exclude-standard'];

/**
 * Makes the index hold the work: all files but the provided ones and the by-products. A sandbox
 * start costs more than git does, so as a rule all of it takes one.
 */
export async function stage(git: WorktreeGit, staging: Staging): Promise<Staged> {
  const { base, meant } = staging;
  const updating = (flags: string[]) => [
    [['update-index', '-z', ...flags], ['write-tree']],
    [['diff-index', '--cached', ...AS_CHANGES, base]],
    [LIST],
  ];
  const update = async (flags: string[], input: string) =>
    indexFrom(await git.runParts(updating(flags), input));

  const [listed = '', ...rest] = await git.runParts(
    [[...updateTracked(staging), listNew(git, staging)], ...updating(ADD)],
    (output) => {
      const found = newIn(output, staging);
      return found.some(isFolder) ? '' : inputOf(workAmong(found, meant).added);
    },
  );
  let staged = indexFrom(rest);

  const { found, placeholders } = await enterRepositories(git, staging, newIn(listed, staging));
  const { added, toolFolders } = workAmong(found, meant);
  if (placeholders.length > 0) staged = await update(ADD, inputOf([...placeholders, ...added]));

  const unmeant = staged.changes.filter(({ path }) => !meant.has(path));
  const undo = await onlyNormalised(git, base, unmeant);
  if (undo.length > 0) {
    const lines = undo.map(({ raw, before }) => indexLine(raw, before));
    staged = await update(['--index-info'], lines.join(''));
  }

  // Git skips a name that it will not store, and reports success.
  const stored = new Set(staged.changes.map(({ raw }) => raw));
  const refused = added.filter((raw) => !stored.has(raw)).map(textOf);
  return { ...staged, refused, toolFolders };
}

/** Stages the files that the base has. */
function updateTracked({ tracked, submodules }: Staging): string[][] {
  return [
    ['read-tree', '--reset', tracked],
    ['add', '--update'],
    // A commit that an agent made in a submodule exists nowhere else.
    ...submodules.map(({ commit, path }) => [
      'update-index',
      '--add',
      '--cacheinfo',
      `160000,${commit},${path}`,
    ]),
  ];
}

function listNew({ gitDir }: WorktreeGit, { provided, meant }: Staging): string[] {
  return [
    ...['ls-files', '-z', '--others', excludingByProducts(gitDir, meant), '--exclude-standard'],
    ...[...provided]
      .filter((path) => dependencyFolderOf(path) === path)
      .map((path) => `--exclude=/${path}`),
  ];
}

/** The new paths that `listNew` printed, as raw text. */
function newIn(output: string, { provided }: Staging): string[] {
  return fields(output).filter((path) => isFolder(path) || !isProvided(provided, textOf(path)));
}

/**
 * Git lists a nested repository as a folder, and would commit a link in place of its files.
 * It looks inside once the index has an entry there, unless it refuses the folder's name.
 */
async function enterRepositories(git: WorktreeGit, staging: Staging, first: string[]) {
  const placeholders: string[] = [];

  for (let found = first; ; ) {
    const entries = found
      .filter(isFolder)
      .map((folder) => `${folder}.partitur-placeholder`)
      .filter((entry) => !placeholders.includes(entry));
    if (entries.length === 0) return { found, placeholders };

    const input = entries.map((path) => indexLine(path, { mode: '100644', id: staging.base }));
    const commands = [['update-index', '-z', '--index-info'], listNew(git, staging)];
    placeholders.push(...entries);
    found = newIn(await git.runRaw(commands, input.join('')), staging);
  }
}

function workAmong(found: string[], meant: Staging['meant']) {
  const toolFolders = new Set(toolFoldersAmong(found.map(textOf).filter((p) => !meant.has(p))));
  const isWork = (path: string) =>
    meant.has(path) || !withFolders(path).some((folder) => toolFolders.has(folder));

  return { added: found.filter((raw) => isWork(textOf(raw))), toolFolders: [...toolFolders] };
}

function inputOf(paths: string[]): string {
  return paths.flatMap((path) => (isFolder(path) ? [] : `${path}\0`)).join('');
}

function indexFrom([tree = '', diff = '', list = '']: string[]) {
  const lines = fields(textOf(list));
  const tagged = (isTracked: boolean) =>
    lines.filter((line) => line.startsWith('?') !== isTracked).map((line) => line.slice(2));

  const listing = { tracked: tagged(true), untracked: tagged(false) };
  return { tree: tree.trim(), changes: changesIn(diff), listing };
}

function isFolder(path: string): boolean {
  return path.endsWith('/');
}
