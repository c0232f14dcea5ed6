import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * The untracked paths that the runtime put in a worktree: copied files and set-up's output.
 * A folder ends in `/` and stands only for itself, so a file added to it later is somebody's work.
 */
export type Provided = ReadonlySet<string>;

/** These belong to a package manager with all that they hold, now or later. */
const DEPENDENCY_FOLDER = /^(.*?\/)??(node_modules|\.venv|venv)\//;

export function isProvided(provided: Provided, path: string): boolean {
  return provided.has(path) || provided.has(dependencyFolderOf(path) ?? path);
}

/** The dependency folder that is, or holds, `path`. */
export function dependencyFolderOf(path: string): string | undefined {
  return path.match(DEPENDENCY_FOLDER)?.[0];
}

/** Among untracked `paths` and below them, the topmost that the runtime did not put there. */
export function straysAmong(root: string, paths: string[], provided: Provided): string[] {
  return paths.flatMap((path) =>
    isProvided(provided, path) ? straysAmong(root, childrenOf(root, path), provided) : [path],
  );
}

/** `paths` and all below them, apart from `except` and all below those. */
export function everythingAmong(root: string, paths: string[], except: Set<string>): string[] {
  return paths
    .filter((path) => !except.has(path))
    .flatMap((path) => [path, ...everythingAmong(root, childrenOf(root, path), except)]);
}

/** The provided paths that lie in no provided folder. */
export function topsOf(provided: Provided): string[] {
  return [...provided].filter((path) => !provided.has(`${dirname(path)}/`));
}

/** A file and the folders that lead to it. */
export function withFolders(path: string): string[] {
  return [...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)), path];
}

function childrenOf(root: string, path: string): string[] {
  if (!path.endsWith('/') || dependencyFolderOf(path)) return [];

  return readdirSync(join(root, path), { withFileTypes: true }).map(
    (entry) => path + entry.name + (entry.isDirectory() ? '/' : ''),
  );
}
