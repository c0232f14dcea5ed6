import { posix } from 'node:path';
import { invocationsOf } from '../../policy/invocations.ts';
import { forbiddenBy } from '../../policy/judge.ts';
import type { DeniedPaths } from '../../policy/paths.ts';
import { readScript } from '../../policy/script.ts';
import { dependencyFolderOf } from '../git/provided.ts';
import type { Worktree } from '../git/worktree.ts';

/** Programs that show a file. Any other may need it to do its work. */
const READERS = /^(cat|head|tail|less|more|nl|sed|awk|grep|rg|jq)$/;

/**
 * What holds nothing of the user's, and no build or test runs without: the packages that set-up
 * installed, and the ignored files that commands made. Rules such as `Read(dist/**)` or
 * `Read(*token*)` cover them only to save tokens, or by chance.
 */
export async function sparedIn(
  worktree: Pick<Worktree, 'provided' | 'built'>,
  { rules }: DeniedPaths,
  included: string[],
): Promise<Set<string>> {
  const withCopies = new Set(included.map(dependencyFolderOf));
  const namesAPartOf = (folder: string) =>
    rules.some(({ glob }) => /^[^*]/.test(glob.split(`${posix.basename(folder)}/`)[1] ?? ''));
  const installed = [...worktree.provided].filter(
    (path) => dependencyFolderOf(path) === path && !withCopies.has(path) && !namesAPartOf(path),
  );

  return new Set(
    [...(await worktree.built()), ...installed].map((path) => path.replace(/\/$/, '')),
  );
}

/** No mount hides a package, so a command that would plainly show one is refused by its text. */
export async function assertReadsNoDependency(command: string, denied: DeniedPaths): Promise<void> {
  if (!denied.hidesSome) return;

  const { commands } = await invocationsOf(await readScript(command));
  const operands = commands.flatMap(([program = '', ...args]) =>
    READERS.test(program) ? args : [],
  );

  for (const path of operands.filter((word) => /^[\w.@]/.test(word)).map(posix.normalize)) {
    const isInside = (dependencyFolderOf(path) ?? path) !== path;
    const rule = isInside && denied.ruleAgainst('read', path);
    if (rule) throw new Error(`Not run. ${path}: ${forbiddenBy(rule)}`);
  }
}
