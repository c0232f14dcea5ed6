import { posix } from 'node:path';
import { fields } from '../git/run.ts';
import type { FileContext } from './context.ts';
import { assertOpen, isHidden } from './denied.ts';

/**
 * A rule is about a path, so only a commit can be asked for, or a file by its path in one. Returns
 * the revisions that name commits.
 */
export async function commitsAmong(revisions: string[], context: FileContext): Promise<string[]> {
  const commits: string[] = [];
  const git = (...args: string[]) => context.git(args, context.signal);

  for (const word of revisions) {
    const [, commit = word, path] = /^([^:{}]+(?:\{[^:{}]*\}[^:{}]*)*):(.*)$/.exec(word) ?? [];
    if (path) assertOpen(context, 'read', posix.normalize(path), word);

    const ids = (await git('rev-parse', '--revs-only', commit, '--')).stdout.match(
      /[0-9a-f]{40,}/g,
    );
    const areCommits =
      ids && (await git('rev-parse', ...ids.map((id) => `${id}^{commit}`))).code === 0;
    const isAFile = path === undefined || (await git('cat-file', '-t', word)).stdout === 'blob\n';

    if (!areCommits || !isAFile) {
      throw new Error(
        `${word} is not a commit, a range or COMMIT:file, and the user's rules allow nothing else. Check it with log, and the path with glob.`,
      );
    }
    if (path === undefined) commits.push(word);
  }
  return commits;
}

/** The hidden files or folders that a `diff` or a `show` with these arguments would print. */
export async function hiddenAmong(
  command: string,
  operands: string[],
  context: FileContext,
): Promise<string[]> {
  const flags = ['--name-only', '-z', '--no-renames', '--no-relative', '--ignore-submodules=dirty'];
  const quiet = command === 'show' ? ['--format=', '--no-show-signature', '--no-notes', '-m'] : [];
  const { code, stdout, stderr } = await context.git(
    [command, ...flags, ...quiet, ...operands],
    context.signal,
  );
  if (code !== 0) throw new Error(`${stderr.trim()}\nCheck the revision with log.`);

  const outermost = (name: string): string => {
    const folder = posix.dirname(name);
    return folder !== '.' && isHidden(folder, context) ? outermost(folder) : name;
  };
  return [
    ...new Set(
      fields(stdout)
        .filter((name) => isHidden(name, context))
        .map(outermost),
    ),
  ];
}
