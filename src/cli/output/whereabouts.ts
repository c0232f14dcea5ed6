import { hasRemote, type NewCommits, newCommitsOf, openRun, type Status } from '../../index.ts';

/** What the journal cannot know of a run, and the next step depends on. */
export interface Whereabouts {
  live: boolean;
  /** Where the branch really points, or null if it is gone. */
  branchAt: string | null;
  /** Whether commands mean this run when they name none. */
  isLatest: boolean;
  newCommits: NewCommits | null;
  /** Whether the repository has a remote. */
  canPush: boolean;
}

export async function whereaboutsOf(status: Status, live = false): Promise<Whereabouts> {
  const { run, outcome, tip } = status;
  const stored = openRun({ run });
  const repository = stored.then(({ location }) => location.repository);

  // A report must not be lost for want of this, as when a cluster's remote is away.
  const [branchAt, latest, newCommits, canPush] = await Promise.all([
    outcome ? stored.then((opened) => opened.branchTip()).catch(() => tip) : tip,
    openRun().catch(() => undefined),
    repository.then((found) => newCommitsOf(found, status)).catch(() => null),
    repository.then(hasRemote).catch(() => false),
  ]);
  return { live, branchAt, isLatest: latest?.id === run, newCommits, canPush };
}
