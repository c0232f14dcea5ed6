import { posix } from 'node:path';
import type { ProjectFiles } from './files.ts';
import { isInstructionFile, sectionsOf } from './instructions.ts';
import { skippingFaults } from './reading.ts';
import { loadRules, RULES_FOLDER } from './rules.ts';

/** The start has warned of the rules, and `doctor` of the rest. */
const quiet = () => {};

/** The instruction files among `paths` that are for one folder, and not for the whole tree. */
export function nestedAmong(paths: string[]): string[] {
  return paths.filter((path) => isInstructionFile(path) && folderOf(path) !== '.');
}

function folderOf(path: string): string {
  return posix.dirname(path.replace(/(^|\/)\.claude\/([^/]+)$/, '$1$2'));
}

/** Gives the instructions for a file: those of the folders above it, then the rules that match it. */
export async function nestedInstructions(files: ProjectFiles, paths: string[]) {
  const sources = nestedAmong(paths)
    .sort((a, b) => folderOf(a).length - folderOf(b).length)
    .map((path) => ({ path, covers: (file: string) => file.startsWith(`${folderOf(path)}/`) }));

  const hasRules = paths.some((path) => path.startsWith(RULES_FOLDER));
  for (const { path, globs } of hasRules ? await loadRules(files, quiet) : []) {
    const { default: picomatch } = await import('picomatch');
    const matchers = globs.map((glob) =>
      picomatch(glob, { dot: true, basename: !glob.includes('/') }),
    );
    sources.push({ path, covers: (file) => matchers.some((isMatch) => isMatch(file)) });
  }

  return async (file: string): Promise<string[]> => {
    const roots = sources.filter(({ covers }) => covers(file)).map(({ path }) => path);
    return (await skippingFaults(sectionsOf(files, roots, quiet), quiet)) ?? [];
  };
}
