import { posix } from 'node:path';
import type { ProjectFiles } from './files.ts';
import { isInstructionFile, sectionsOf } from './instructions.ts';
import { skippingFaults, type Warn } from './reading.ts';
import { loadRules, RULES_FOLDER, USER_RULES_FOLDER } from './rules.ts';

/** The start has warned of the rules, and `doctor` of the rest. */
const quiet = () => {};

/** A rule of the user's own for some files. A run keeps its text, since no commit has it. */
export interface UserRule {
  globs: string[];
  sections: string[];
}

export async function loadUserRules(files: ProjectFiles, warn: Warn): Promise<UserRule[]> {
  const found: UserRule[] = [];

  for (const { path, globs } of files.hasUsers
    ? await loadRules(files, warn, USER_RULES_FOLDER)
    : []) {
    const sections =
      globs.length > 0 && (await skippingFaults(sectionsOf(files, [path], warn), warn));
    if (sections) found.push({ globs, sections });
  }
  return found;
}

async function coverage(globs: string[]): Promise<(file: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const tests = globs.map((glob) => picomatch(glob, { dot: true, basename: !glob.includes('/') }));
  return (file) => tests.some((isMatch) => isMatch(file));
}

/** The instruction files among `paths` that are for one folder, and not for the whole tree. */
export function nestedAmong(paths: string[]): string[] {
  return paths.filter((path) => isInstructionFile(path) && folderOf(path) !== '.');
}

function folderOf(path: string): string {
  return posix.dirname(path.replace(/(^|\/)\.claude\/([^/]+)$/, '$1$2'));
}

/** Gives the instructions for a file: those of the folders above it, then the rules that match it. */
export async function nestedInstructions(
  files: ProjectFiles,
  paths: string[],
  userRules: UserRule[] = [],
) {
  const sources = nestedAmong(paths)
    .sort((a, b) => folderOf(a).length - folderOf(b).length)
    .map((path) => ({ path, covers: (file: string) => file.startsWith(`${folderOf(path)}/`) }));

  const hasRules = paths.some((path) => path.startsWith(RULES_FOLDER));
  for (const { path, globs } of hasRules ? await loadRules(files, quiet) : []) {
    sources.push({ path, covers: await coverage(globs) });
  }
  const own = await Promise.all(
    userRules.map(async ({ globs, sections }) => ({ sections, covers: await coverage(globs) })),
  );

  return async (file: string): Promise<string[]> => {
    const roots = sources.filter(({ covers }) => covers(file)).map(({ path }) => path);
    return [
      ...own.flatMap(({ covers, sections }) => (covers(file) ? sections : [])),
      ...((await skippingFaults(sectionsOf(files, roots, quiet), quiet)) ?? []),
    ];
  };
}
