import { at, eventsOf, type JournalRecord, the, type View } from '../views/index.ts';

/** One move of the run's branch. */
export interface Merge {
  seq: number;
  from: string;
  to: string;
  tasks: string[];
}

/** What stands for the tasks, in a merge that the user asked for. */
export const CATCHING_UP = 'your commits';
export const undoing = (task = '') => `undoing ${task}`;

/** The moves of the run's branch, in order. The page lists them, and an export holds their diffs. */
export class Merges {
  readonly list: Merge[] = [];
  #base: string | undefined;
  #tip: string | undefined;

  /** `view` already has the record. */
  apply(record: JournalRecord, view: View): void {
    if (record.actors?.[at.run]) this.#base = the(view, 'run').context.base;
    if (!record.actors?.[at.mergeQueue]) return;

    const from = this.#tip;
    const to = the(view, 'merge-queue').context.tip;
    this.#tip = to;
    if (from === undefined || from === to) return;

    const tasks = eventsOf(record).flatMap(({ type, task }) => {
      if (type === 'caught_up') return CATCHING_UP;
      if (type === 'task_undone') return undoing(task);
      return type === 'task_result' && task ? task : [];
    });
    this.list.push({ seq: record.seq, from, to, tasks });
  }

  /** From the base to the latest tip. */
  get whole(): { from: string; to: string } | undefined {
    const [first] = this.list;
    return first && { from: this.#base ?? first.from, to: this.#tip ?? first.to };
  }
}
