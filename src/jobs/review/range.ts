import { UsageError } from '../../../machines/shared/errors.ts';
import { emptyTree, mergeBase, resolveCommit } from '../../workspace/git/commits.ts';
import { type Repository, requireCommit } from '../../workspace/git/repository.ts';
import { spawnGit } from '../../workspace/git/run.ts';

export interface Range {
  /** For a first commit, the empty tree. */
  base: string;
  head: string;
}

const TRUNKS = ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master'];
const UNSHALLOW = 'In a shallow clone, run `git fetch --unshallow` first.';

/** The ids that git reads in these words, with a caret before each that they exclude. */
async function revisionsIn({ root }: Repository, words: string[]): Promise<string[] | undefined> {
  if (words.some((word) => word.startsWith('-'))) return undefined;

  const { code, stdout } = await spawnGit(root, ['rev-parse', ...words, '--'], { accept: 'any' });
  return code === 0 ? (stdout.match(/^\^?[0-9a-f]+$/gm) ?? undefined) : undefined;
}

/** A commit against its first parent. */
async function oneCommit(repository: Repository, head: string): Promise<Range> {
  const parent = await resolveCommit(repository, `${head}^`);
  if (parent) return { base: parent, head };

  // The oldest commit of a shallow clone only seems to be the first.
  const { stdout } = await spawnGit(repository.root, ['cat-file', 'commit', head]);
  if (/^tree \w+\nparent /.test(stdout)) {
    throw new UsageError(`This clone lacks the parent of ${head.slice(0, 8)}. ${UNSHALLOW}`);
  }
  return { base: await emptyTree(repository), head };
}

async function since(repository: Repository, start: string, head: string): Promise<Range> {
  const base = await mergeBase(repository, await requireCommit(repository, start), head);
  if (base) return { base, head };

  throw new UsageError(
    `Found no commit that ${head.slice(0, 8)} and ${start} both start from. ${UNSHALLOW}`,
  );
}

/** What HEAD has beyond the default branch, or its last commit if that is nothing. */
async function defaultRange(repository: Repository): Promise<Range> {
  const head = await requireCommit(repository, 'HEAD');

  for (const name of TRUNKS) {
    if (!(await resolveCommit(repository, name))) continue;

    const range = await since(repository, name, head);
    if (range.base !== head) return range;
    break;
  }
  return oneCommit(repository, head);
}

/** Pins what git means by `range`, measured from the merge base. One revision means that commit. */
export async function resolveRange(repository: Repository, range = ''): Promise<Range> {
  const given = range.trim();
  if (!given) return defaultRange(repository);

  // One revision can have spaces too, as in `main@{2 days ago}`.
  const revisions =
    (await revisionsIn(repository, [given])) ?? (await revisionsIn(repository, given.split(/\s+/)));
  if (!revisions) {
    throw new UsageError(
      `This repository has no commit or range "${given}": check the name, or fetch it.`,
    );
  }

  const excluded = revisions.filter((id) => id.startsWith('^')).map((id) => id.slice(1));
  const [tip, ...others] = revisions.filter((id) => !id.startsWith('^'));
  // Git gives `A...B` as B and A. As in its diff, the change is B's.
  const starts = given.includes('...') && others.length === 1 ? others.splice(0) : excluded;

  if (!tip || others.length > 0 || given.includes('^@')) {
    throw new UsageError(
      `"${given}" does not lead from one commit to another. Name a commit, or a range such as main..HEAD.`,
    );
  }
  const head = await requireCommit(repository, tip);
  return starts[0] ? since(repository, starts[0], head) : oneCommit(repository, head);
}
