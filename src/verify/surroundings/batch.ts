import { boundFilesOf, doneFilesOf } from '../../../machines/merge-queue/done-files.ts';
import type { BatchFile } from '../../../machines/shared/batch-files.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { noteOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { CheckReport } from '../../../machines/shared/work.ts';
import type { BatchTrouble, End } from './choice.ts';
import type { EffectResult } from './state.ts';

/** The files of a batch, in the abstract. As with any flaw, a commit's name shows what was done to them. */

export const BATCH_MARKS: Record<BatchTrouble, string> = {
  'needs no change': '.',
  'misses its file': '@',
  // It changes the others' files.
  'breaks their files': '&',
  // It changes what the others' files depend on.
  'breaks their checks': '*',
};

/** A file and a check for each of these tasks. */
export function batchOf(...tasks: string[]): BatchFile[] {
  return tasks.map((task) => ({ file: `${task}.js`, task, check: `check ${task}.js` }));
}

/** The tasks in a commit whose work is of this kind. */
export function authorsOf(commit: string, kind: BatchTrouble): string[] {
  const parts = commit.split('+').filter((part) => part.endsWith(BATCH_MARKS[kind]));
  return parts.map((part) => part.slice(0, -1));
}

export function filesChangedBy(view: View, task: string, as: End['as']): string[] {
  if (as === 'empty' || as === 'needs no change') return [];
  return [(as !== 'misses its file' && noteOf(view, 'ownFile', task)) || 'file'];
}

export function boundFailure(view: View, effect: Effect<'merge.check'>): CheckReport | null {
  const tasks = effect.tasks ?? [];
  const authors = authorsOf(effect.commit, 'breaks their files');
  if (!authors.some((author) => tasks.includes(author))) return null;

  const everyFile = (noteOf(view, 'batchFiles') ?? []).map(({ file }) => file);
  const [bound] = boundFilesOf(view, tasks, everyFile);
  return bound?.check ? { command: bound.check, passed: false, output: '' } : null;
}

export function recheck(view: View, { commit }: Effect<'merge.recheck'>): EffectResult {
  const authors = authorsOf(commit, 'breaks their checks');
  const broken = doneFilesOf(view)
    .filter(({ task }) => authors.some((author) => author !== task))
    .map(({ file, check }) => ({ file, failure: { command: check ?? '', output: '' } }));

  return { label: `the done files are checked on ${commit}`, event: { type: 'RECHECKED', broken } };
}
