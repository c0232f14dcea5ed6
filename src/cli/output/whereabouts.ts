import { openRun, type Status } from '../../index.ts';

/** What the journal cannot know of a run, and the next step depends on. */
export interface Whereabouts {
  live: boolean;
  /** Where the branch really points, or null if it is gone. */
  branchAt: string | null;
  /** Whether commands mean this run when they name none. */
  isLatest: boolean;
}

export async function whereaboutsOf(
  { run, outcome, tip }: Status,
  live = false,
): Promise<Whereabouts> {
  // A report must not be lost for want of this, as when a cluster's remote is away.
  const [branchAt, latest] = await Promise.all([
    outcome
      ? openRun({ run })
          .then((stored) => stored.branchTip())
          .catch(() => tip)
      : tip,
    openRun().catch(() => undefined),
  ]);
  return { live, branchAt, isLatest: latest?.id === run };
}
