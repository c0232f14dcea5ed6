export interface TaskSpec {
  id: string;
  subject: string;
  description: string;
  blockedBy: string[];
  role: string | null;
  readOnly: boolean;
  check: string | null;
  wakeLead: boolean;
  /** An estimate of its work, relative to other tasks. It only orders the ready ones. */
  size: number;
  /** Globs of protected files whose base version it need not pass. */
  mayChange?: string[];
}

export interface TaskChanges {
  addBlockedBy: string[];
  description: string | null;
}

export interface MemberSpec {
  name: string;
  role: string;
  readOnly: boolean;
  requirePlan: boolean;
  freshContext: boolean;
  model: string | null;
}

export interface Claimant {
  name: string;
  role: string;
  slot: number;
  readOnly: boolean;
  requirePlan: boolean;
}

export interface Proposal {
  members: MemberSpec[];
  rationale: string;
  budget: number | null;
  setup: string | null;
  check: string | null;
  /** What the user's rules would let these commands do if no person read them. */
  policy: { setup: 'network' | 'contained' | 'forbidden'; check: 'contained' | 'forbidden' };
}

/** One attempt at a task, in one reusable directory. */
export interface Lease {
  slot: number;
  task: string;
  attempt: number;
}

/** Where a tool acts: in a lease's worktree, or in the shared read-only checkout of a commit. */
export type Place = { lease: Lease } | { tip: string };

/**
 * A command that prepares a worktree. With `network`, a person named or approved it, and it has the
 * open network on their own commit.
 */
export interface Setup {
  command: string;
  network: boolean;
  /** Says that no model wrote it either. */
  detected?: true;
}

export type Submission =
  /** `files` lists what differs from the tip that the worktree last took in. It may be empty. */
  | { kind: 'committed'; commit: string; files: string[] }
  /** Conflict markers are still in these files. Nothing was committed. */
  | { kind: 'unresolved'; files: string[] }
  /** These files belong to a submodule. Nothing was committed. */
  | { kind: 'in_submodule'; files: string[] }
  /** The user's rules close these files to agents. Nothing was committed. */
  | { kind: 'denied'; files: string[] }
  /** A `TaskCompleted` hook refuses the work. */
  | { kind: 'hooked'; feedback: string }
  /** These files hold a masked value that the base does not. Nothing was committed. */
  | { kind: 'secret'; files: string[] }
  /** The author has not yet been told of these files. Nothing was committed, and the next hand-in goes on. */
  | { kind: 'unconfirmed'; ignored: string[]; large: string[]; unstorable: string[] }
  /** The worktree is missing or broken. */
  | { kind: 'lost'; reason: string };

/** What a test runner's output says. */
export interface Tests {
  /** Names that stay the same from run to run, sorted. */
  failures: string[];
  passed: number;
}

export interface CheckReport {
  command: string;
  passed: boolean;
  output: string;
  /** For the user, where the base fails: which flag would help. */
  advice?: string;
  /** Absent if no known runner shows in the output. */
  tests?: Tests;
  /** The command could not start, or the set-up before it failed. */
  cannotRun?: boolean;
  timedOut?: boolean;
  /** It failed, and has steps that only run after one that passed, as in `a && b`. */
  mayHaveSkippedSteps?: boolean;
  /** Nothing was left in its checkout from an earlier set-up or check. */
  fromScratch?: boolean;
  ms?: number;
}

/** What is kept of a check, to hold later ones against it. */
export type Standing = Omit<CheckReport, 'output' | 'advice' | 'fromScratch'>;

/** The run's check once more, with the user's own version of `files` put back. */
export interface RestoredReport extends CheckReport {
  files: string[];
}

/** The protected files that one merge touched, by whether they now differ from the base. */
export interface TestChanges {
  changed: { file: string; task: string }[];
  reverted: string[];
}

/** What the run's check, still red, could say of a merge. */
export interface Caveat {
  isUnchecked: boolean;
  text: string;
}

/** Why the merge queue sent a submission back. */
export type Rejection =
  | { kind: 'conflict'; files: string[] }
  | { kind: 'red'; command: string; output: string }
  /** It passes only with its own version of these protected files. */
  | { kind: 'weakened'; command: string; output: string; files: string[] }
  /** The user's stop could wait no longer. */
  | { kind: 'stopped' };

/** Commits of the user's that the run's branch is to take in. */
export interface Incoming {
  /** What the user calls them, such as `main`, and how many the branch lacks. */
  name: string;
  commits: number;
  /** The ref that later catch-ups follow, if the user has named another. */
  follows?: string | null;
  /** The user's latest commit. */
  origin: string;
  /** The run's base from then on: that, with any included edits that are still unsaved. */
  base: string;
  /** The commit whose tests are the user's from then on. */
  testsAt: string;
  /** The merge's second parent. */
  parent: string;
  /** The same files, with a history in which what was squashed counts as merged. */
  commit: string;
}

/** What came of merging the user's branch into the tip, detached. */
export type CatchUp =
  | { kind: 'merged'; incoming: Incoming; candidate: string }
  | { kind: 'conflict'; incoming: Incoming; files: string[] }
  | { kind: 'current'; name: string; advice?: string }
  | { kind: 'refused'; reason: string };

/** What came of reverting a task's commit on the tip, detached. */
export type Revert =
  | { kind: 'reverted'; candidate: string; files: string[] }
  | { kind: 'conflict'; files: string[] }
  /** The branch has nothing of that commit left. */
  | { kind: 'empty' };
