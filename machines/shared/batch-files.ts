/** One file of a batch, and the check that it must keep passing once it is done. */
export interface BatchFile {
  file: string;
  /** Null for a file that an earlier batch finished. */
  task: string | null;
  check: string | null;
  /** It was done, and a change elsewhere broke it. So the remedy may lie in any file. */
  isRepair?: boolean;
}

/** A file that was done when its task ended, and is not on the final commit. */
export interface BrokenFile {
  file: string;
  /** Null if its task's change has been undone. */
  failure: { command: string; output: string } | null;
}

/** The notes that only a batch has. */
export interface BatchNotes {
  batchFiles: BatchFile[];
  /** The file that a task has to change. */
  ownFile: string;
  /** How the done files stood when they were last checked together. */
  recheck: { commit: string; broken: BrokenFile[] };
}
