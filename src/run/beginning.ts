import { UsageError } from '../../machines/shared/errors.ts';
import { noteOf } from '../../machines/shared/select.ts';
import { listOf } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';
import { currentBranch, refNamed } from '../workspace/git/refs.ts';
import { pinBase, type Repository, requireCommit } from '../workspace/git/repository.ts';
import { commitUnsaved } from '../workspace/git/unsaved.ts';

/** Where a run starts, and how that relates to the user's own commits. */
export interface Beginning {
  base: string;
  /** The user's last commit before it. Unsaved edits and a retried run's work lie in between. */
  origin: string;
  /** The commit that holds the user's unsaved edits, if they were included. */
  unsaved: string | null;
  /** The ref that a catch-up merges. Null for a run from a tag or a commit, and absent in format 1. */
  follows?: string | null;
}

export interface BeginningOptions {
  /** The commit to start from. By default, HEAD. */
  base?: string;
  /** Starts from the files as they are now. The index, the stash and the files are not touched. */
  includeUnsaved?: boolean;
  onWarning?: (warning: string) => void;
}

export async function chooseBeginning(
  repository: Repository,
  { base, includeUnsaved, onWarning }: BeginningOptions,
): Promise<Beginning> {
  if (base && includeUnsaved) {
    throw new UsageError('Unsaved edits belong to HEAD. Leave out either them or the base.');
  }

  const origin = await (base ? requireCommit(repository, base) : pinBase(repository));
  const follows = base
    ? await refNamed(repository, base)
    : ((await currentBranch(repository)) ?? 'HEAD');
  if (!includeUnsaved) return { base: origin, origin, unsaved: null, follows };

  const { commit, included, leftOut } = await commitUnsaved(repository, origin);
  if (commit) onWarning?.(`The run includes your unsaved edits to: ${listOf(included, 10)}.`);
  if (leftOut.length > 0) {
    onWarning?.(`Left out, as a nested repository or a likely secret: ${listOf(leftOut, 10)}.`);
  }
  return { base: commit ?? origin, origin, unsaved: commit, follows };
}

/** A run that has caught up stands to the user's branch as if it had begun there. */
export function beginningNow(view: View, first: Beginning): Beginning {
  const caughtUp = noteOf(view, 'caughtUp');
  if (!caughtUp) return first;

  const { base, origin, follows } = caughtUp;
  return { base, origin, unsaved: base === origin ? null : base, follows };
}
