import type { Address } from '../shared/addresses.ts';
import type { Outcome, PauseReason, Question } from '../shared/events.ts';
import type { Notes } from '../shared/notes.ts';
import type { Settings } from '../shared/settings.ts';
import type { Delivered } from '../shared/signals.ts';

export interface RunInput {
  id: string;
  branch: string;
  base: string;
}

export interface RunContext extends RunInput {
  prepared: boolean;
  /** A member was stopped in a loop since the board last changed or the user spoke. */
  sawALoop: boolean;
  chancesGiven: number;
  /** Why the run is closing, once it is. */
  ending: 'over' | 'stalled' | 'stopped' | null;
  /** From `continue` until the branch has caught up. */
  isReopening: boolean;
  /** How it had ended, for as long as it is reopened with nothing new to do. */
  lastEnding: RunContext['ending'];
  /** The rounds of review before it was last continued. */
  earlierReviews: number;
  pause: { reason: PauseReason; message: string } | null;
  /** Whether calls and commands that are under way at this pause get the grace to end by themselves. */
  givesGrace: boolean;
  outcome: Outcome | null;
}

export interface RunFacts {
  /** Selected only when they are about to change. */
  settings: Settings | undefined;
  rules: Notes['rules'] | undefined;
  endsByItself: boolean;
  hasModelLead: boolean;
  leadFailed: boolean;
  leadGaveUp: boolean;
  /** The Lead is idle with no unread mail, and nobody else can move. */
  isStill: boolean;
  isDeserted: boolean;
  /** A catch-up or an undo waits, or is under way. */
  branchIsChanging: boolean;
  /** Selected only at a `continue`. */
  earlier?: { teammates: string[]; reviews: number };
  /** A request that waits for a person, in a run that does not wait for people. */
  unanswerable: string | null;
  question: Question | undefined;
  asking: readonly Address[];
  askingForHosts: Address[];
  /** The id for a request about a refused host, unless one is pending or the user has said no. */
  hostRequestId: string | null;
  /** A resume gives the check something that it lacked: a set-up, a variable, a port or a rule. */
  checkHasNewMeans: boolean;
  turns: readonly Address[];
  listeners: readonly Address[];
  present: readonly Address[];
  /** The tip was checked from scratch, or has no check, or a stop gave the check up. */
  hasFinalVerdict: boolean;
  tip: 'no check' | 'unknown' | 'green' | 'red';
  /** The tip fails only in tests that failed on the base. */
  isInherited: boolean;
  /** In a batch, all were checked on the tip, and none is broken. */
  doneFilesHold: boolean;
  tipCommit: string;
  /** The number that a review would have, if the tip needs one. */
  reviewRound: number | null;
  /** Selected only once nothing moves, as are the dropped failures. */
  testsChanged: string[];
  tasks: { completed: number; unfinished: number; unclaimed: number; dropped: string[] };
  /** What the Lead is told when the run would end badly. */
  loose: { tasks: { id: string; state: string }[]; redOutput: string };
  cost: number | null;
}

export type RunEvent = Delivered<
  | 'START'
  | 'PREPARED'
  | 'REF_MOVED'
  | 'SETTLED'
  | 'PAUSE'
  | 'RESUME'
  | 'CONTINUE'
  | 'NEW_BASE'
  | 'UPGRADED'
  | 'ADOPT'
  | 'HOST_REFUSED'
  | 'ALLOW'
  | 'REQUIRE_REVIEW'
  | 'LOOPED'
  | 'PROGRESS'
  | 'STOP_RUN',
  RunFacts
>;
