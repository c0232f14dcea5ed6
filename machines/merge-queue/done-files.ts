import { at } from '../shared/addresses.ts';
import type { BatchFile, BrokenFile } from '../shared/batch-files.ts';
import { find, noteOf, the } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';

/** In a batch, a file that is done stays done. */

function isDone(view: View, { task }: BatchFile): boolean {
  return task === null || isIn(find(view, at.task(task)), 'completed', 'unchanged');
}

export function doneFilesOf(view: View): BatchFile[] {
  return (noteOf(view, 'batchFiles') ?? []).filter((file) => isDone(view, file));
}

/** The done files among those that these tasks change. Their checks bind the change. */
export function boundFilesOf(view: View, tasks: string[], changed: string[]): BatchFile[] {
  const others = new Set(changed);
  for (const task of tasks) others.delete(noteOf(view, 'ownFile', task) ?? '');
  if (others.size === 0) return [];

  const files = noteOf(view, 'batchFiles') ?? [];
  return files.filter((one) => others.has(one.file) && isDone(view, one));
}

/** Whether its task is done by having changed it, so that it must differ from the base. */
export function mustDiffer(view: View, { task, isRepair }: BatchFile): boolean {
  return task !== null && !isRepair && isIn(find(view, at.task(task)), 'completed');
}

/** Whether the run is a batch whose done files have not been checked together on the tip. */
export function needsRecheck(view: View): boolean {
  const { tip } = the(view, 'merge-queue').context;
  return noteOf(view, 'batchFiles') !== undefined && noteOf(view, 'recheck')?.commit !== tip;
}

export function brokenFilesOf(view: View): BrokenFile[] {
  return needsRecheck(view) ? [] : (noteOf(view, 'recheck')?.broken ?? []);
}
