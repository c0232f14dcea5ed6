import type { End } from '../../../src/verify/surroundings/choice.ts';
import { holderOf, letGo, revoke, startWork } from './board.ts';
import { answer, post, type Rule, type State, type Task } from './state.ts';

/** Guarantee 11: a task is completed only when it is on the branch and its checks passed. */

export function leaseEffectEnds(s: State, task: Task, as: End['as']): void {
  if (task.step === 'lease.open') {
    startWork(s, task);
  } else if (task.step === 'lease.close') {
    letGo(s, task, task.fate);
  } else if (task.step === 'lease.sync') {
    Object.assign(task, { step: 'worked on', startedAt: s.now });
    answer(holderOf(s, task), 'complete_task', false);
  } else if (!as || (as === 'empty' && task.failedTries > 0)) {
    task.step = 'submitted';
    s.submitted = [...s.submitted.filter((one) => one !== task), task];
  } else {
    sendBack(s, task, as);
  }
}

/** A conflict with another's work is no failed try. */
function sendBack(s: State, task: Task, why: End['as']): void {
  if (why !== 'conflict') task.failedTries += 1;

  if (task.failedTries === s.settings.taskTries) revoke(s, task, 'failed');
  else if (why === 'lost' || !holderOf(s, task)) revoke(s, task, 'unclaimed');
  else task.step = 'lease.sync';
}

export const needsJudging = (tasks: Task[]) => tasks.some((task) => task.hasModelsCheck);

export function mergeEffectEnds(s: State, as: End['as']): void {
  const { step, tasks } = s.merge as NonNullable<State['merge']>;
  const verdict = s.settings.check ? { check: s.settings.check, isGreen: as !== 'red' } : null;
  s.merge = null;

  if (step === 'check tip') {
    s.tip = verdict;
    if (verdict && s.settings.lead === 'model') post(s.lead, 'base_checked', 'runtime', 'never');
  } else if (step === 'build') {
    const [conflicted] = tasks.splice(0, as === 'conflict' ? 1 : 0);
    if (conflicted?.step === 'submitted') sendBack(s, conflicted, as);
    if (tasks.length > 0) s.merge = { step: needsJudging(tasks) ? 'judge' : 'check', tasks };
  } else if (step === 'judge' && !as) {
    s.merge = { step: 'check', tasks };
  } else if (step === 'land') {
    for (const task of tasks) letGo(s, task, 'completed');
    s.largestBatch = Number.POSITIVE_INFINITY;
  } else if (tasks.every((task) => task.step === 'submitted')) {
    // The run's check binds only while the tip is green.
    const isRed = step === 'judge' || as === 'red task check' || (as === 'red' && s.tip?.isGreen);

    if (!isRed) {
      for (const task of tasks) task.step = 'landing';
      s.merge = { step: 'land', tasks };
      s.tip = verdict;
    } else if (tasks.length > 1) {
      s.largestBatch = Math.ceil(tasks.length / 2);
    } else {
      sendBack(s, tasks[0], as);
      s.largestBatch = Number.POSITIVE_INFINITY;
    }
  }
}

export function tipIsChecked(s: State): boolean {
  return s.settings.check === null || s.settings.check === s.tip?.check;
}

/** One merge at a time. The tip is checked first, and then, once nothing is being committed, all that waits. */
export const mergeWhatWaits: Rule = (s) => {
  if (s.merge || s.pause || !(s.hasBranch || s.ending)) return false;
  const tasks = s.submitted.filter(({ step }) => step === 'submitted').slice(0, s.largestBatch);

  if (!tipIsChecked(s)) s.merge = { step: 'check tip', tasks: [] };
  else if (tasks.length > 0 && !s.tasks.some(({ step }) => step === 'lease.commit'))
    s.merge = { step: 'build', tasks };
  return s.merge !== null;
};

export function mergeEffectsOf({ merge }: State): string[] {
  if (!merge) return [];

  const subjects = ['judge', 'land'].includes(merge.step) ? [] : merge.tasks.map(({ id }) => id);
  return [[`merge.${merge.step}`, ...subjects].join(' ')];
}
