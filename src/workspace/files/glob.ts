import { lstatSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fields } from '../git/run.ts';
import { type FileContext, gitOutput, repositoriesOf } from './context.ts';
import { absoluteIn, confine, isInGitFolder } from './paths.ts';

const MAX_PATHS = 200;

export async function glob({ pattern }: { pattern: string }, context: FileContext) {
  const { root } = context;
  const leavesRoot = isAbsolute(pattern) || pattern.startsWith('../');
  const inside = leavesRoot ? confine(root, absoluteIn(root, pattern), pattern) : pattern;
  const isMatch = await matcher(inside);

  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const names = repositoriesOf(context).map(async (repository) =>
    fields(await gitOutput(repository, listing)).map((name) => repository.prefix + name),
  );
  const matches = [...new Set((await Promise.all(names)).flat())]
    .filter((name) => isMatch(name) && !isInGitFolder(name))
    .sort();

  // The index still lists files that were deleted. Only those about to be shown are looked up.
  const shown: string[] = [];
  let seen = 0;
  for (const name of matches) {
    if (shown.length === MAX_PATHS) break;
    if (exists(join(root, name))) shown.push(name);
    seen++;
  }

  if (shown.length === 0) {
    return 'No file matches. Use **/ to look in every folder. Ignored files are never listed.';
  }

  const rest = matches.length - seen;
  if (rest > 0) shown.push(`[${rest} more. Narrow the pattern]`);

  return context.mask(shown.join('\n'));
}

export async function matcher(pattern: string): Promise<(name: string) => boolean> {
  if (pattern === '') throw new Error('The pattern is empty. Try one such as src/**/*.ts.');

  const { default: picomatch } = await import('picomatch');
  return picomatch(pattern, { dot: true });
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
