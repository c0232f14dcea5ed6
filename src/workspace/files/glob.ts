import { lstatSync, statSync } from 'node:fs';
import { isAbsolute, join, posix, relative } from 'node:path';
import { matcher } from '../../policy/matcher.ts';
import { isWithin } from '../../store/disk.ts';
import type { FileContext, InputOf } from './context.ts';
import { assertOpen, hiddenNote, isHidden } from './denied.ts';
import { isIgnored, listFiles } from './listing.ts';
import { absoluteIn, confine, isInGitFolder, resolveIn } from './paths.ts';

const MAX_PATHS = 200;

export async function glob(input: InputOf<'glob'>, context: FileContext): Promise<string> {
  const { root } = context;
  const { folder, rest } = divide(fromRoot(input, context), root);
  if (folder !== '.') assertOpen(context, 'read', folder);
  const start = folder === '.' ? 0 : folder.length + 1;

  const listing = ['--cached', '--others'];
  const [isMatch, seesIgnored, unignored] = await Promise.all([
    matcher(rest),
    isIgnored(folder, context),
    listFiles([...listing, '--exclude-standard'], folder, context),
  ]);
  const names = seesIgnored ? await listFiles(listing, folder, context) : unignored;
  const matching = names.filter(
    (name) => isMatch(name.slice(start)) && !isInGitFolder(name) && !isHidden(name, context),
  );
  const matches = matching.sort().filter((name, index) => name !== matching[index - 1]);

  // The index still lists files that were deleted. Only those about to be shown are looked up.
  const shown: string[] = [];
  let seen = 0;
  for (const name of matches) {
    if (shown.length === MAX_PATHS) break;
    if (exists(join(root, name))) shown.push(name);
    seen++;
  }

  if (shown.length === 0) {
    return `No file matches. Use **/ to look in every folder. Ignored files are listed only under an ignored folder that you name.${hiddenNote(context)}`;
  }

  const more = matches.length - seen;
  if (more > 0) shown.push(`[${more} more. Narrow the pattern]`);

  return context.mask(shown.join('\n'));
}

function fromRoot({ pattern, path }: InputOf<'glob'>, { root, userRoot }: FileContext): string {
  if (isAbsolute(pattern) && isWithin(userRoot, pattern)) return relative(userRoot, pattern) || '.';
  if (path) statSync(absoluteIn(root, path));

  const whole = path && !isAbsolute(pattern) ? posix.join(path, pattern) : pattern;
  const mayLeave = isAbsolute(whole) || whole.startsWith('../');
  return mayLeave ? confine(root, absoluteIn(root, whole), whole) || '.' : whole;
}

/** The deepest folder that the pattern names as it is, and what it asks for in there. */
function divide(pattern: string, root: string): { folder: string; rest: string } {
  const parts = pattern.split('/');
  const isFolder = (count: number) => {
    const path = absoluteIn(root, parts.slice(0, count).join('/'));
    return exists(path) && statSync(path, { throwIfNoEntry: false })?.isDirectory();
  };

  let count = 0;
  while (pattern && count < parts.length && isFolder(count + 1)) count++;

  return {
    folder: resolveIn(root, parts.slice(0, count).join('/')) || '.',
    rest: count === parts.length ? '**' : parts.slice(count).join('/'),
  };
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
