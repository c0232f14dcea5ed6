import { commitTree, contains, mergeTrees, resolveCommit, treeOf } from './commits.ts';
import { updateRefs } from './refs.ts';
import type { Repository } from './repository.ts';
import { fields, spawnGit } from './run.ts';

/** Finds the run's work in a branch that took it in without its history, as a squash or a rebase does. */

interface Work {
  /** The run's branch, by its short name, where it points, and its base. */
  branch: string;
  tip: string;
  base: string;
}

type Listed = [tree: string, commit: string];

const UNDO = '--grep=^Partitur-Task: .*\\.undo$';

/** Each try is a merge, and a squash comes soon after the run. */
const MOST_TRIES = 200;

/** Its parents are the last squash, and the tip of the run's branch that went into it. */
const squashRef = (branch: string) => `refs/${branch}/squashed`;

/** `users`, as a merge with the run's branch must see it: with `squashed` in its history. */
export async function asMerge(repository: Repository, users: string, squashed: string) {
  const message = 'Merge the work that landed as a squash';
  return commitTree(repository, await treeOf(repository, users), [users, squashed], message);
}

/** A hook may rewrite a squash, which is then no longer known by its content. */
export async function recordSquash(
  repository: Repository,
  branch: string,
  { commit, tip }: { commit: string; tip: string },
): Promise<void> {
  const to = await asMerge(repository, commit, tip);
  await updateRefs(repository, [{ ref: squashRef(branch), to }]);
}

async function recordedIn(repository: Repository, users: string, { branch, tip }: Work) {
  const [squash, squashed] = await Promise.all(
    [1, 2].map((parent) => resolveCommit(repository, `${squashRef(branch)}^${parent}`)),
  );
  if (!squash || !squashed) return null;

  // Once the run has caught up with the squash, git needs no help.
  const isNews =
    (await contains(repository, users, squash)) && !(await contains(repository, tip, squash));
  return isNews && !(await contains(repository, users, squashed)) ? squashed : null;
}

async function treesAndCommits({ root }: Repository, args: string[], input?: string) {
  const list = ['--literal-pathspecs', 'rev-list', '--no-commit-header', '--format=%T %H'];
  const { stdout } = await spawnGit(root, [...list, ...args], { input });
  return stdout.match(/^\w+ \w+$/gm)?.map((line) => line.split(' ') as Listed) ?? [];
}

/** The files that the run's commits changed, even if a later one changed them back. */
async function touchedBy({ root }: Repository, { tip, base }: Work): Promise<Set<string>> {
  const flags = ['--no-renames', '--no-show-signature', '--name-only', '-z', '--format=', '--cc'];
  const { stdout } = await spawnGit(root, ['log', ...flags, tip, `^${base}`, '--']);
  return new Set(fields(stdout).filter((path) => path && !path.includes('\n')));
}

/** In how many lines of these files the two differ. A binary file counts as one. */
async function distance({ root }: Repository, from: string, to: string, files: Set<string>) {
  const { stdout } = await spawnGit(root, ['diff-tree', '-r', '-z', '--numstat', from, to]);

  return fields(stdout).reduce((sum, line) => {
    const [, added, removed, path = ''] = /^(\S+)\t(\S+)\t(.*)$/s.exec(line) ?? [];
    return files.has(path) ? sum + (Number(added) + Number(removed) || 1) : sum;
  }, 0);
}

async function hasAllOf(repository: Repository, [tree, squash]: Listed, commit: string) {
  const merged = await mergeTrees(repository, squash, commit);
  return merged.clean && merged.tree === tree;
}

/** A squash also has all the changes of a later commit that only took something out. */
async function nearestTo(
  repository: Repository,
  squash: Listed,
  ours: Listed[],
  files: Set<string>,
) {
  let nearest: string | null = null;
  let fewest = Infinity;

  for (const [, commit] of ours.slice(0, MOST_TRIES)) {
    const lines = await distance(repository, squash[1], commit, files);
    if (lines < fewest && (await hasAllOf(repository, squash, commit)))
      [nearest, fewest] = [commit, lines];
    if (fewest === 0) break;
  }
  return nearest;
}

async function recognisedIn(repository: Repository, users: string, work: Work) {
  const { tip } = work;
  const files = await touchedBy(repository, work);
  if (files.size === 0) return null;

  const range = `${users}\n^${tip}\n--\n${[...files].join('\n')}\n`;
  const own = ['--first-parent', tip, `^${users}`];
  const [theirs, ours, undos] = await Promise.all([
    treesAndCommits(repository, ['--reverse', '--stdin'], range),
    treesAndCommits(repository, own),
    treesAndCommits(repository, ['--basic-regexp', UNDO, ...own]),
  ]);

  // A rebase has all of the tip's changes before it gets to a task that was undone since.
  const firstUndo = undos.at(-1)?.[1];
  for (const sought of firstUndo ? [`${firstUndo}^`, tip] : [tip]) {
    for (const squash of theirs.slice(0, MOST_TRIES)) {
      if (!(await hasAllOf(repository, squash, sought))) continue;

      const nearest = await nearestTo(repository, squash, ours, files);
      if (nearest) return nearest;
      break;
    }
  }

  // The team may have gone on since.
  const trees = new Set(theirs.map(([tree]) => tree));
  return ours.find(([tree]) => trees.has(tree))?.[1] ?? null;
}

/**
 * The run's latest commit whose changes `users` has without its history. Git alone would merge them
 * again, against all that either side has made of them since.
 */
export async function squashedInto(repository: Repository, users: string, work: Work) {
  const recorded = await recordedIn(repository, users, work);
  if (recorded === work.tip) return recorded;

  const recognised = await recognisedIn(repository, users, work);
  const isOlder = recorded && recognised && (await contains(repository, recorded, recognised));
  return isOlder ? recorded : (recognised ?? recorded);
}
