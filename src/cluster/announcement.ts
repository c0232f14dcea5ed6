import { listOf } from '../../machines/shared/text.ts';
import { runRef } from '../workspace/git/refs.ts';

export interface Sending {
  run: string;
  /** With no password in it. */
  remote: string;
  /** Undefined for a run that pushes no file. */
  unpushed?: string[];
  sharesJournal: boolean;
  pool?: string;
}

const yours = (unpushed: string[]) =>
  `${unpushed.length} of your commits that no branch there has: ${listOf(unpushed, 5)}`;

/** Tells the user what a catch-up adds to what the run sends. */
export function laterAnnouncement(remote: string, unpushed: string[]): string {
  return `To catch up, this run also sends to the remote ${remote} ${yours(unpushed)}.`;
}

/** Tells the user what a new run will send to other machines. */
export function announcement({ run, remote, unpushed, sharesJournal, pool }: Sending): string {
  const pushed = unpushed
    ? "the commit that it starts from, and the team's work, finished or not"
    : 'one empty commit that names the run';

  return [
    'This run sends to other machines:',
    `To the remote ${remote}, under ${runRef(run, '')} and to no branch: ${pushed}.`,
    unpushed?.length && `With that, ${yours(unpushed)}.`,
    sharesJournal && 'To PostgreSQL: its journal, with all that agents read and write.',
    pool && `To Temporal, for the pool ${pool}: tool calls, checks and their output.`,
    `\`partitur delete ${run}\` removes the run again.`,
  ]
    .filter(Boolean)
    .join('\n  ');
}
