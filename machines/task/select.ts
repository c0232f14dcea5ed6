import { at, listed } from '../shared/addresses.ts';
import { type Actor, all, find, noteOf } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';
import type { Lease } from '../shared/work.ts';
import type { TaskContext } from './types.ts';

export function leaseOf({ id, attempt, slot }: TaskContext): Lease {
  return { task: id, attempt, slot };
}

/** Whether others must keep out of the files in which it had a conflict. */
export function hasConflicts(task: Pick<Actor<'task'>, 'value' | 'context'>): boolean {
  return task.context.precedence === 'held' || isIn(task, 'in_progress.conflicted');
}

function isMadeGood(view: View, id: string, seen: string[]): boolean {
  const task = find(view, at.task(id));
  if (!isIn(task, 'cancelled')) return isIn(task, 'completed');

  const replacements = noteOf(view, 'replacedBy', id) ?? [];
  const path = [...seen, id];
  return (
    replacements.length > 0 &&
    replacements.every((other) => !path.includes(other) && isMadeGood(view, other, path))
  );
}

/** The tasks that failed and were cancelled, and whose replacements are not all completed. */
export function droppedFailuresOf(view: View): string[] {
  return all(view, 'task', listed.tasksIn('cancelled'))
    .filter(({ context: { fate, retries } }) => fate === 'fail' || retries > 0)
    .map(({ context }) => context.id)
    .filter((id) => !isMadeGood(view, id, []) && !noteOf(view, 'incoming', id)?.superseded);
}

export function failedTriesOf(view: View, id: string): number {
  return find(view, at.task(id))?.context.failedTries ?? 0;
}
