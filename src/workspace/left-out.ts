import { lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Authorship } from './authorship.ts';
import { isAbsent } from './git/changes.ts';
import { dependencyFolderOf, isProvided, withFolders } from './git/provided.ts';
import type { Repository } from './git/repository.ts';
import { spawnGit } from './git/run.ts';
import type { Staged } from './git/stage.ts';
import type { Worktree } from './git/worktree.ts';
import { ifReadable } from './if-readable.ts';

const LARGE_BYTES = 5 * 2 ** 20;
/** How far a new folder with no file to commit is searched for a `.git`. */
const DEPTH = 4;

/** Commands often name these, to run what they built or to keep what they printed. */
const OUTPUT =
  /^(dist|build|out|target|coverage|tmp)\/|(^|\/)(__pycache__|\.[^/]*cache)\/|\.(log|out|tmp|pid)$/;
/** A marker at the root, or a tool's dot file. */
const BARE_NAME = /^[^./]+$|(^|\/)\.[^./]+$/;
/** Compilers name these themselves, so a command that does is making a fixture. */
const BYTECODE = /\.(py[co]|class)$/;
/** Windows takes these for `.git`. Only for an early word: at the hand-in, git itself decides. */
const LIKE_GIT = /(^|[\\/])(git~1|\.git)[. ]*([\\/:]|$)/i;

export interface Concerns {
  ignored: string[];
  large: string[];
  unstorable: string[];
}

/** What to tell an agent who has just written `path`, if no commit will have it. */
export async function warningFor(
  repository: Repository,
  worktree: Worktree,
  path: string,
): Promise<string | null> {
  if (LIKE_GIT.test(path)) return `Git cannot store the name ${path}. Rename it.`;
  if (isProvided(worktree.provided, path)) {
    return `${path} is ignored at the hand-in, since it was copied in or installed.`;
  }
  if (!(await mayIgnore(repository, worktree.root, path))) return null;

  const flags = ['--others', '--ignored', '--exclude-standard'];
  const { stdout } = await worktree.git.read([
    '--literal-pathspecs',
    'ls-files',
    ...flags,
    '--',
    path,
  ]);
  return stdout
    ? `Git ignores ${path}, so it will be left out. If the work needs it, move it or mend .gitignore.`
    : null;
}

/**
 * False if no rule matches. That spares most writes a sandbox start: this runs no filter, and reads
 * the user's own git folder and nothing of the worktree but its ignore files.
 */
async function mayIgnore({ commonDir }: Repository, worktree: string, path: string) {
  const folders = [`--git-dir=${commonDir}`, `--work-tree=${worktree}`];
  const args = [...folders, 'check-ignore', '--quiet', '--no-index', '--', join(worktree, path)];
  return (await spawnGit(worktree, args, { accept: 'any' })).code !== 1;
}

/** What an agent may not expect of the commit that is staged, and has not yet been told. */
export function concernsAbout(
  worktree: Worktree,
  { changes, refused, toolFolders, listing }: Staged,
  { lists }: Authorship,
): Concerns {
  const { root, provided } = worktree;
  const tracked = new Set(listing.tracked);

  // A tracked folder is a submodule, whose changes have an answer of their own.
  const isTracked = (path: string) => tracked.has(path.replace(/\/$/, ''));
  const isLeftOut = (path: string) =>
    !withFolders(path).some(isTracked) && !refused.includes(path) && statsOf(root, path)?.isFile();
  const ignored = [
    ...lists.written.filter(isLeftOut),
    ...lists.named.filter((path) => isLeftOut(path) && looksLikeSource(root, path)),
  ];

  // A file that was only moved is in the repository already.
  const known = new Set(changes.map(({ before }) => before.id));
  const large = changes
    .filter(({ before, after }) => isAbsent(before) && !known.has(after.id))
    .map(({ path }) => path)
    .filter((path) => (statsOf(root, path)?.size ?? 0) > LARGE_BYTES);

  // Git never lists a `.git`, so each folder is asked.
  const parents = new Set([...tracked].map((path) => path.slice(0, path.lastIndexOf('/') + 1)));
  const fileless = listing.untracked.filter(
    (path) => path.endsWith('/') && !toolFolders.includes(path),
  );
  const folders = new Set([
    ...[...parents].flatMap(withFolders),
    ...fileless.flatMap((folder) => foldersFrom(root, folder, DEPTH)),
  ]);
  const repositories = [...folders]
    .map((folder) => `${folder}.git`)
    .filter((path) => path !== '.git' && statsOf(root, path))
    .filter((path) => !isProvided(provided, path) && !isProvided(provided, `${path}/`));

  const told = new Set(lists.told);
  const untold = (paths: string[]) => [...new Set(paths)].filter((p) => !told.has(p)).sort();
  return {
    ignored: untold(ignored),
    large: untold(large),
    unstorable: untold([...refused, ...repositories]),
  };
}

function looksLikeSource(root: string, path: string): boolean {
  if (BARE_NAME.test(path) || OUTPUT.test(path) || dependencyFolderOf(path)) return false;
  if ((statsOf(root, path)?.size ?? 0) > LARGE_BYTES) return false;
  return BYTECODE.test(path) || !ifReadable(() => readFileSync(join(root, path)))?.includes(0);
}

function foldersFrom(root: string, folder: string, depth: number): string[] {
  if (dependencyFolderOf(folder) || !statsOf(root, folder)) return [];
  if (depth === 0) return [folder];

  const entries = ifReadable(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
  const below = entries
    .filter((entry) => entry.isDirectory() && entry.name !== '.git')
    .flatMap(({ name }) => foldersFrom(root, `${folder}${name}/`, depth - 1));
  return [folder, ...below];
}

function statsOf(root: string, path: string): Stats | undefined {
  return ifReadable(() => lstatSync(join(root, path), { throwIfNoEntry: false }));
}
