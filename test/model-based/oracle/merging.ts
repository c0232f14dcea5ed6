import type { End } from '../../../src/verify/surroundings/choice.ts';
import { breaksADoneFile, MERGEABLE } from './batch.ts';
import { holderOf, letGo, revoke, startWork } from './board.ts';
import { goToTheBack } from './conflicts.ts';
import { takeRequest, taskHasLanded } from './follow-up.ts';
import { answer, leaveLine, post, type Rule, type State, type Task } from './state.ts';

/** Guarantee 11: a task is completed only when it is on the branch and its checks passed. */

export function leaseEffectEnds(s: State, task: Task, as: End['as']): void {
  if (task.step === 'lease.open') {
    startWork(s, task);
  } else if (task.step === 'lease.close') {
    letGo(s, task, task.fate);
  } else if (task.step === 'lease.sync') {
    Object.assign(task, { step: 'worked on', startedAt: s.now });
    answer(holderOf(s, task), 'complete_task', false);
  } else if (!as || MERGEABLE.includes(as) || (as === 'empty' && task.failedTries > 0)) {
    task.work = as;
    task.step = 'submitted';
    s.submitted = [...s.submitted.filter((one) => one !== task), task];
    if (!task.resolves) goToTheBack(s, task);
  } else {
    sendBack(s, task, as);
  }
}

/** A conflict with another's work is no failed try. */
function sendBack(s: State, task: Task, why: End['as']): void {
  if (why !== 'conflict' && why !== 'unconfirmed') task.failedTries += 1;

  if (task.failedTries === s.settings.taskTries) revoke(s, task, 'failed');
  else if (why === 'lost' || !holderOf(s, task)) revoke(s, task, 'unclaimed');
  else if (why === 'conflict') {
    if (task.resolves) goToTheBack(s, task);
    Object.assign(task, { step: 'conflicted', resolves: undefined });
  } else {
    leaveLine(s, task);
    task.step = 'lease.sync';
  }
}

export const needsJudging = (tasks: Task[]) => tasks.some((task) => task.hasModelsCheck);

export function mergeEffectEnds(s: State, as: End['as']): void {
  const merge = s.merge as NonNullable<State['merge']>;
  const { step, tasks, isSecondLook } = merge;
  const { check, setup } = s.settings;
  const isFinal = Boolean(!setup || isSecondLook || merge.isFromScratch);
  const isGreen = as !== 'red' && as !== 'timeout' && !s.startsRed;
  const wasRed = check !== null && s.knownRed === check;
  s.merge = null;

  // Guarantee 24: nothing counts as a new failure until it has been seen twice.
  const lookAgain = () => {
    s.merge = { step, tasks, isSecondLook: true };
  };
  const believe = () => {
    s.tip = check ? { check, isGreen, isFinal } : null;
    s.knownRed = isGreen ? null : check;
  };

  if (step === 'check tip' && !isGreen && !wasRed && !isSecondLook) {
    lookAgain();
  } else if (step === 'check tip') {
    const isNews = check && s.tip?.check !== check;
    if (isNews && s.settings.lead === 'model') post(s.lead, 'base_checked', 'runtime', 'never');
    believe();
  } else if (step === 'recheck') {
    s.needsRecheck = false;
  } else if (step === 'build') {
    const losers = tasks.splice(
      0,
      as === 'all conflict' ? tasks.length : Number(as === 'conflict'),
    );
    for (const loser of losers) if (loser.step === 'submitted') sendBack(s, loser, 'conflict');
    if (tasks.length > 0) s.merge = { step: needsJudging(tasks) ? 'judge' : 'check', tasks };
  } else if (step === 'judge' && !as) {
    s.merge = { step: 'check', tasks };
  } else if (step === 'land') {
    for (const task of tasks) taskHasLanded(s, task);
    for (const task of tasks) letGo(s, task, 'completed');
    s.largestBatch = Number.POSITIVE_INFINITY;
    s.hasUnreviewedWork = true;
  } else if (tasks.every((task) => task.step === 'submitted')) {
    const isRed = step === 'judge' || (as === 'red' ? check !== null && !wasRed : as !== undefined);
    const hungBefore = as === 'timeout' && s.suspects.includes(tasks[0]);

    if (!isRed && !breaksADoneFile(s, tasks)) {
      for (const task of tasks) task.step = 'landing';
      s.merge = { step: 'land', tasks };
      believe();
    } else if (tasks.length > 1 && as === 'timeout') {
      s.suspects.push(...tasks);
    } else if (tasks.length > 1) {
      s.largestBatch = Math.ceil(tasks.length / 2);
    } else if (step === 'check' && !isSecondLook && !hungBefore) {
      lookAgain();
    } else {
      if (as === 'timeout') s.suspects.push(...tasks);
      sendBack(s, tasks[0], as);
      s.largestBatch = Number.POSITIVE_INFINITY;
    }
  }
}

export function tipIsChecked(s: State): boolean {
  return s.settings.check === null || s.settings.check === s.tip?.check;
}

/** Guarantee 23. */
export function hasFinalVerdict(s: State): boolean {
  return s.settings.check === null || (tipIsChecked(s) && s.tip?.isFinal === true);
}

export function hurry(s: State): void {
  const hasChecks = s.settings.check !== null || s.tasks.some((task) => task.hasModelsCheck);
  if (hasChecks) s.givesUpAt ??= s.now + s.settings.graceMs;
}

export const giveUpChecks: Rule = (s) => {
  if (s.hasGivenUp || s.givesUpAt === null || s.now < s.givesUpAt) return false;

  s.hasGivenUp = true;
  s.catchUpWaits = false;
  if (s.merge?.step !== 'land') s.merge = null;
  return true;
};

/** One merge at a time. The tip is checked first, and then, once nothing is being committed, all that waits. */
export function mergeWhatWaits(s: State, verdictIsDue: boolean): boolean {
  if (s.merge || s.pause || !(s.hasBranch || s.ending)) return false;

  const line = s.submitted.filter(({ step }) => step === 'submitted').slice(0, s.largestBatch);
  const firstSuspect = line.findIndex((task) => s.suspects.includes(task));
  const tasks = firstSuspect < 0 ? line : line.slice(0, firstSuspect || 1);

  if (s.hasGivenUp) {
    const undoing = s.tasks.filter(({ step }) => step === 'undoing');
    for (const task of undoing) task.step = 'completed';
    for (const task of line) revoke(s, task, 'unclaimed');
    return line.length + undoing.length > 0;
  }

  if (!tipIsChecked(s) || (verdictIsDue && !hasFinalVerdict(s)))
    s.merge = { step: 'check tip', tasks: [], isFromScratch: verdictIsDue };
  else if (
    !takeRequest(s) &&
    tasks.length > 0 &&
    !s.tasks.some(({ step }) => step === 'lease.commit')
  )
    s.merge = { step: 'build', tasks };
  else if (verdictIsDue && s.needsRecheck) s.merge = { step: 'recheck', tasks: [] };
  return s.merge !== null;
}

export function mergeEffectsOf({ merge }: State): string[] {
  if (!merge) return [];
  if (merge.step === 'revert') return [`merge.revert ${(merge.request as Task).id}`];

  const subjects = ['judge', 'land'].includes(merge.step) ? [] : merge.tasks.map(({ id }) => id);
  return [[`merge.${merge.step}`, ...subjects].join(' ')];
}
