import type { CatchUp, Incoming } from '../../../machines/shared/work.ts';
import {
  commitTree,
  contains,
  isEmptyCommit,
  mergeTrees,
  resolveCommit,
  treeOf,
} from './commits.ts';
import { changesBetween, commitWithout } from './compare.ts';
import { mergeWork } from './merge-work.ts';
import { currentBranch, refNamed, shortName } from './refs.ts';
import type { Repository } from './repository.ts';
import { spawnGit } from './run.ts';
import { asMerge, squashedInto } from './squashed.ts';

/** Where a run's branch stands to the user's. */
export interface CatchUpRequest {
  /** The run's branch, by its short name, and where it points. */
  branch: string;
  tip: string;
  /** The user's last commit that it has, and the run's base, which may add to that. */
  origin: string;
  base: string;
  /** The commit that holds the user's unsaved edits, if they were included. */
  unsaved: string | null;
  testsAt: string;
  /** The user's branch. Null if the run started from none, and absent if nobody noted it. */
  follows?: string | null;
  /** A revision that the user names instead. */
  from: string | null;
  /** Nothing builds on the branch, so it may start over from one that has all of its changes. */
  mayStartOver: boolean;
}

type Source = Pick<Incoming, 'name' | 'origin' | 'follows'>;

const NAME_ONE = 'Name what to merge with `--from BRANCH`.';

/** The user's commit to merge, or why there is none. */
async function sourceOf(repository: Repository, where: CatchUpRequest): Promise<Source | string> {
  const { from, follows, branch, origin } = where;
  if (from !== null) {
    const commit = await resolveCommit(repository, from);
    if (!commit) return `this repository has no commit "${from}".`;

    const ref = await refNamed(repository, from);
    return { name: ref ? shortName(ref) : from, origin: commit, follows: ref ?? follows };
  }
  if (follows === null) return `the run started from a commit, and follows no branch. ${NAME_ONE}`;

  // The branch may have been renamed, or merged and deleted.
  const isThere = follows && follows !== 'HEAD' && (await resolveCommit(repository, follows));
  const current = isThere ? null : await currentBranch(repository);
  const ref = isThere ? follows : (current ?? (follows === 'HEAD' ? follows : null));
  if (!ref || shortName(ref) === branch) return `your own branch is not checked out. ${NAME_ONE}`;

  const name = shortName(ref);
  const commit = (await resolveCommit(repository, ref)) ?? origin;
  const isKin =
    (await contains(repository, commit, origin)) || (await isEmptyCommit(repository, origin));
  return isKin
    ? { name, origin: commit, follows }
    : `${name} no longer has ${origin.slice(0, 12)}, which the run's branch builds on. \`--from ${name}\` merges it all the same, and that commit stays in the history.`;
}

/** A user who has moved to another branch may have meant that one. */
async function adviceOn(repository: Repository, { origin }: Source, { branch }: CatchUpRequest) {
  const ref = await currentBranch(repository);
  if (!ref || shortName(ref) === branch) return undefined;

  const head = await resolveCommit(repository, ref);
  const isAhead = head && head !== origin && (await contains(repository, head, origin));
  return isAhead
    ? `You are on another branch: \`--from ${shortName(ref)}\` merges that.`
    : undefined;
}

/** A commit with both. Where they conflict, the file is as `users` has it. */
async function withUsersFirst(repository: Repository, users: string, other: string) {
  if (await contains(repository, users, other)) return users;

  const message = 'Keep edits in progress';
  const { tree, conflicts } = await mergeTrees(repository, users, other);
  const merged = await commitTree(repository, tree, [users, other], message);
  if (conflicts.length === 0) return merged;

  const changes = await changesBetween(repository, users, merged);
  const marked = changes.filter(({ path }) => conflicts.includes(path));
  const settled = await commitWithout(repository, merged, marked, message);
  return commitTree(repository, await treeOf(repository, settled), [users, other], message);
}

async function incomingFrom(repository: Repository, source: Source, where: CatchUpRequest) {
  const { tip, unsaved } = where;
  const { origin } = source;
  const range = ['rev-list', '--count', `${tip}..${origin}`];
  const commits = Number((await spawnGit(repository.root, range)).stdout);

  const isLanded = await contains(repository, origin, tip);
  const squashed = isLanded ? null : await squashedInto(repository, origin, where);
  const tree = await treeOf(repository, origin);
  const own = squashed ? await asMerge(repository, origin, squashed) : origin;

  const commit = unsaved ? await withUsersFirst(repository, own, unsaved) : own;
  const editsTree = await treeOf(repository, commit);
  const parent =
    commit === own || !unsaved
      ? origin
      : await commitTree(repository, editsTree, [origin, unsaved], 'Keep edits in progress');
  const base = editsTree === tree ? origin : parent;

  // In a run of format 1 the team could change tests freely, and those changes stand.
  const testsAt =
    where.testsAt === where.base ? base : await withUsersFirst(repository, commit, where.testsAt);

  const incoming: Incoming = { ...source, commits, base, testsAt, parent, commit };
  return { incoming, isLanded, isSquashed: squashed === tip };
}

/** Merges the user's branch into a candidate for the run's. It moves no ref. */
export async function catchUp(repository: Repository, where: CatchUpRequest): Promise<CatchUp> {
  const source = await sourceOf(repository, where);
  if (typeof source === 'string') return { kind: 'refused', reason: source };

  const { tip, branch, mayStartOver } = where;
  if (await contains(repository, where.origin, source.origin)) {
    const advice = where.from === null ? await adviceOn(repository, source, where) : undefined;
    return { kind: 'current', name: source.name, advice };
  }

  const { incoming, isLanded, isSquashed } = await incomingFrom(repository, source, where);
  // After a squash, a merge would bring the commits back that the user chose to leave out.
  if (isLanded || (isSquashed && mayStartOver))
    return { kind: 'merged', incoming, candidate: source.origin };
  if (incoming.commits === 0) return { kind: 'merged', incoming, candidate: tip };

  const { tree, clean, conflicts } = await mergeWork(repository, tip, incoming.commit);
  if (!clean) return { kind: 'conflict', incoming, files: conflicts };

  const message = `Merge ${source.name} into ${branch}`;
  const candidate = await commitTree(repository, tree, [tip, incoming.parent], message);
  return { kind: 'merged', incoming, candidate };
}
