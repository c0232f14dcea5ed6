import type { BatchNotes } from './batch-files.ts';
import type { Question } from './events.ts';
import type { Letter } from './mail.ts';
import type { Limits } from './model.ts';
import type { ReviewRound } from './review.ts';
import type { Role } from './roles.ts';
import type { Settings } from './settings.ts';
import type { Incoming, Standing, TestChanges } from './work.ts';

/** What agents must know of rules that are newer than their run's frozen prompts. */
export interface NewRules {
  lead: string;
  teammate: string;
}

/** Texts and other bulk that snapshots refer to but do not hold, by the first part of their key. */
export interface Notes extends BatchNotes {
  settings: Settings;
  /** The size in bytes of the longest frozen system prompt and tool list. */
  prefix: number;
  goal: string;
  /** What the user has told the Lead since, for a reviewer. A long one is cut in the middle. */
  followUps: string;
  /** The format version up to which agents know the rules, and what they were told. Absent in version 1. */
  rules: NewRules & { version: number };
  /** The Lead's last words. */
  summary: string;
  /** The output of the run's check on the tip, while that is red. */
  redTip: string;
  /** How the run's check last ended on the `base` and on the `tip`, and the run that is `doubted`. */
  standing: Standing;
  /** By the number of the merge, among those that touched a protected file. */
  testChanges: TestChanges;
  /** What a task was granted. */
  mayChange: string[];
  /** The tasks that stand in for a cancelled one. */
  replacedBy: string[];
  review: ReviewRound;
  role: Role;
  brief: string;
  task: { subject: string; description: string; check: string | null; byUser: boolean };
  result: string;
  /** What its author wrote for git. */
  commitMessage: string;
  /** What a catch-up task is to merge. It is `superseded` once a later catch-up has taken over. */
  incoming: Incoming & { superseded?: true };
  /** The last catch-up that landed. */
  caughtUp: Incoming;
  /** What a task last handed in. */
  changedFiles: string[];
  /** The files of a task's latest conflict. */
  conflicts: string[];
  /** What last went wrong with a task. */
  trouble: string;
  /** By agent: its last summary, and how many bytes of the old conversation may go with that. */
  compaction: { summary: string; room: number };
  /** By model: the lower limits that its server has shown since the run was last resumed. */
  limits: Limits;
  /** By teammate: the texts that its agent program has yet to take in. */
  unheard: string[];
  plan: string;
  question: Question;
  /** By teammate: the ids of the messages that it has read, for when it starts afresh. */
  heard: { user: string[]; others: string[] };
  /** A letter that was too long to show whole, or that a teammate has `heard`. */
  letter: Letter;
}

export function noteKey(kind: keyof Notes, id?: string): string {
  return id === undefined ? kind : `${kind}:${id}`;
}
