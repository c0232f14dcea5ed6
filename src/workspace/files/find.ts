import { lstatSync, realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import { matcher } from '../../policy/matcher.ts';
import { fields } from '../git/run.ts';
import type { FileContext } from './context.ts';
import { isHidden } from './denied.ts';
import { isIgnored, listFiles } from './listing.ts';
import { isInGitFolder } from './paths.ts';
import { ripgrep } from './ripgrep.ts';

const NAMES_PER_CALL = 1_000;

/** Only git's ignore rules count, and the walk follows no link. */
const WALK = ['--hidden', '--no-ignore-dot', '--glob=!.git'];

/** The files under `scope` that have a match, in order, and those that could not be read. */
export async function findFiles(
  pattern: string[],
  { scope, glob }: { scope: string; glob?: string | undefined },
  context: FileContext,
): Promise<{ files: string[]; unread: string[] }> {
  const search = (flags: string[], paths: string[]) =>
    ripgrep(['-l', ...pattern, ...flags, '--', ...paths.map((path) => `./${path}`)], context);

  const ignoring = (await isIgnored(scope, context)) ? ['--no-ignore'] : [];
  const [walked, trackedButIgnored, isWanted] = await Promise.all([
    search([...WALK, ...ignoring, ...shortcutFor(glob)], [scope === '.' ? '' : scope]),
    listFiles(['--cached', '--ignored', '--exclude-standard'], scope, context),
    fileFilter(glob, scope),
  ]);

  const results = [walked];
  const missed = trackedButIgnored.filter((name) => isWanted(name) && isPlainFile(name, context));
  for (const group of groupsOf(missed, NAMES_PER_CALL)) results.push(await search([], group));

  const names = results.flatMap(({ output }) => fields(output)).map((name) => name.slice(2));
  return {
    files: [...new Set(names)]
      .filter((name) => isWanted(name) && !isInGitFolder(name) && !isHidden(name, context))
      .sort(),
    unread: results.flatMap(({ unread }) => unread).filter((name) => !isHidden(name, context)),
  };
}

/** Whether it is a regular file that no link leads to. */
export function isPlainFile(name: string, { root }: FileContext): boolean {
  try {
    const path = join(realpathSync.native(root), name);
    return lstatSync(path).isFile() && realpathSync.native(path) === path;
  } catch {
    return false;
  }
}

/** Spares ripgrep the files of other names. Its own `--glob` would overrule the ignore rules. */
function shortcutFor(glob = ''): string[] {
  const name = posix.basename(glob);
  const isSimple = /^[^!{(]*[^/]$/.test(glob) && /^\*\.[\w.]+$/.test(name);
  return isSimple ? [`--type-add=wanted:${name}`, '--type=wanted'] : [];
}

/** A glob with no slash matches a file's name at any depth. Others start at the root or `scope`. */
async function fileFilter(glob: string | undefined, scope: string) {
  if (!glob) return () => true;

  const isMatch = await matcher(glob.includes('/') ? glob : glob.replace(/^!?/, '$&**/'));
  const mayBeRelative = scope !== '.' && !glob.startsWith('!');

  return (name: string) =>
    isMatch(name) || (mayBeRelative && isMatch(name.slice(scope.length + 1)));
}

export function* groupsOf(names: string[], size: number): Generator<string[]> {
  for (let at = 0; at < names.length; at += size) yield names.slice(at, at + size);
}
