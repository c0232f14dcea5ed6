import type { State, Task } from './state.ts';

/** A batch: a done file is done. */

export const isDone = ({ step }: Task) => step === 'completed' || step === 'unchanged';

/** The work that gets as far as the merge queue. Each kind says what it did to the files. */
export const MERGEABLE = ['needs no change', 'breaks their files', 'breaks their checks'];

export function breaksADoneFile(s: State, tasks: Task[]): boolean {
  return tasks.some(({ work }) => work === 'breaks their files') && s.tasks.some(isDone);
}

export function hasABrokenFile(s: State): boolean {
  const done = s.tasks.filter(isDone);
  return done.length > 1 && done.some(({ work }) => work === 'breaks their checks');
}
