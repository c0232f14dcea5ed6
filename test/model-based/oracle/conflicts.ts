import { holderOf } from './board.ts';
import { type Rule, type State, type Task, whenever } from './state.ts';

/** Tasks resolve a conflict one at a time. Every conflict is in the file that all tasks change. */

const TEN_MINUTES = 600_000;

const changesTheFile = (s: State, { work }: Task) => !s.isABatch && work !== 'empty';
const isBeingMerged = (s: State, task: Task) =>
  Boolean(s.merge?.tasks.includes(task)) && ['submitted', 'landing'].includes(task.step);

/** Those who have begun to resolve come first. */
function aheadOf(s: State, task: Task): Task[] {
  const line = [...s.line.filter((one) => one.resolves), ...s.line.filter((one) => !one.resolves)];
  return line.slice(0, line.indexOf(task));
}

function mustWait(s: State, task: Task): boolean {
  const ahead = aheadOf(s, task);
  const isInDispute = ahead.some(
    ({ step, resolves }) => step === 'conflicted' || resolves === 'first',
  );
  if (task.step !== 'conflicted') return isInDispute && changesTheFile(s, task);

  const mayLandFirst = (one: Task) =>
    isBeingMerged(s, one) || (ahead.includes(one) && ['submitted', 'deferred'].includes(one.step));
  return isInDispute || s.line.some((one) => mayLandFirst(one) && changesTheFile(s, one));
}

export function goToTheBack(s: State, task: Task): void {
  s.line = [...s.line.filter((one) => one !== task), task];
}

export const conflictRules: Rule[] = [
  whenever(
    (s) => s.line,
    (task, s) =>
      task.resolves === 'first' &&
      task.step === 'worked on' &&
      (s.now >= task.startedAt + TEN_MINUTES || holderOf(s, task)?.turn === 'over'),
    (task) => Object.assign(task, { resolves: 'in a race' }),
  ),
  whenever(
    (s) => s.line,
    (task, s) => task.step === 'submitted' && !isBeingMerged(s, task) && mustWait(s, task),
    (task) => Object.assign(task, { step: 'deferred' }),
  ),
  whenever(
    (s) => s.line,
    (task, s) => ['conflicted', 'deferred'].includes(task.step) && !mustWait(s, task),
    (task, s) => {
      if (task.step === 'deferred') {
        task.step = 'submitted';
        s.submitted = [...s.submitted.filter((one) => one !== task), task];
      } else {
        Object.assign(task, { step: 'lease.sync', resolves: 'first' });
        goToTheBack(s, task);
      }
    },
  ),
];
