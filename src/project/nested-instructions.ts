import { posix } from 'node:path';
import { matcher } from '../policy/matcher.ts';
import type { ProjectFiles } from './files.ts';
import { isInstructionFile, sectionsOf } from './instructions.ts';
import { skippingFaults, type Warn } from './reading.ts';
import { loadRules, RULES_FOLDER, USER_RULES_FOLDER } from './rules.ts';
import { isUsers } from './user-files.ts';

/** The start has warned of the rules, and `doctor` of the rest. */
const quiet = () => {};

/** A rule for some files that is in the user's home, or ignored. A run keeps its text, since no commit has it. */
export interface UserRule {
  globs: string[];
  sections: string[];
}

export async function loadUserRules(files: ProjectFiles, warn: Warn): Promise<UserRule[]> {
  const found: UserRule[] = [];

  for (const folder of files.hasUsers ? [USER_RULES_FOLDER, RULES_FOLDER] : []) {
    const rules = (await loadRules(files, warn, folder)).filter(({ globs }) => globs.length > 0);
    const isOwn = await Promise.all(
      rules.map(({ path }) => isUsers(path) || files.isIgnored?.(path)),
    );

    for (const { path, globs } of rules.filter((_, position) => isOwn[position])) {
      const sections = await skippingFaults(sectionsOf(files, [path], warn), warn);
      if (sections) found.push({ globs, sections });
    }
  }
  return found;
}

/** A glob with no slash fits at any depth, and one for a folder covers what is in it. */
async function coverage(globs: string[]): Promise<(file: string) => boolean> {
  const rooted = globs.map((glob) =>
    glob.includes('/') ? glob.replace(/^\/|\/$/g, '') : `**/${glob}`,
  );
  const tests = await Promise.all(
    rooted.filter(Boolean).flatMap((glob) => [matcher(glob), matcher(`${glob}/**`)]),
  );
  return (file) => tests.some((isMatch) => isMatch(file));
}

/** The ignored instruction files, such as `CLAUDE.local.md`, of the tracked folders above a file. */
export function ignoredInstructions(checkout: ProjectFiles, paths: string[]) {
  const tracked = new Set(paths.map(posix.dirname));
  for (const folder of tracked) tracked.add(posix.dirname(folder));

  // Each folder is looked at once, as the run's other instructions are read once.
  const known = new Map<string, Promise<string[]>>();

  async function look(folder: string): Promise<string[]> {
    const found = [...(await above(folder))];
    const names = tracked.has(folder) ? await skippingFaults(checkout.list(folder), quiet) : [];
    for (const name of names?.filter(isInstructionFile).sort() ?? []) {
      if (await checkout.isIgnored?.(`${folder}/${name}`)) found.push(`${folder}/${name}`);
    }
    return found;
  }

  async function above(path: string): Promise<string[]> {
    const folder = posix.dirname(path);
    if (folder === '.' || folder === path) return [];

    const found = known.get(folder) ?? look(folder);
    known.set(folder, found);
    return found;
  }

  return async (file: string): Promise<string[]> =>
    (await skippingFaults(sectionsOf(checkout, await above(file), quiet), quiet)) ?? [];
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
