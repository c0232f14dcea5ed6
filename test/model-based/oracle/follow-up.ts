import type { End } from '../../../src/verify/surroundings/choice.ts';
import { boardTools, isHeld } from './board.ts';
import { type Call, post, type State, type Task, taskOf } from './state.ts';

/** Reopening, catching up and undoing. */

const CATCH_UP_TASK = 'catch-up-1';

export function hasUsersRequest(s: State): boolean {
  return s.catchUpWaits || !!s.merge?.request || s.tasks.some(({ step }) => step === 'undoing');
}

export function reopen(s: State): void {
  s.isReopening = true;
  if (!s.outcome) return;

  Object.assign(s, { lastEnding: s.ending, ending: null, outcome: null, secondChances: 2 });
  Object.assign(s, { givesUpAt: null, hasGivenUp: false });
  if (s.tip) s.tip.isFinal = false;
  s.lead.stopped = false;
  post(s.lead, 'run_changed', 'runtime', 'never');
}

export function askToCatchUp(s: State): boolean {
  s.catchUpWaits ||= !s.ending;
  return !s.ending;
}

export function askToUndo(s: State, id: string): boolean {
  const task = taskOf(s, id);
  if (task?.step !== 'completed' || s.ending) return false;

  task.step = 'undoing';
  return true;
}

/** The user's requests go ahead of submissions. */
export function takeRequest(s: State): boolean {
  const task = s.tasks.find(({ step }) => step === 'undoing');

  if (s.catchUpWaits) s.merge = { step: 'catchUp', tasks: [], request: 'catch-up' };
  else if (task) s.merge = { step: 'revert', tasks: [], request: task };
  s.catchUpWaits = false;
  return s.merge !== null;
}

function turnDown(s: State, request: 'catch-up' | Task): void {
  if (request !== 'catch-up') {
    request.step = 'completed';
    return;
  }

  boardTools.create_tasks(s, { by: 'user', input: { tasks: [{ id: CATCH_UP_TASK }] } } as Call);
  post(s.lead, 'error', 'runtime', 'now');
  s.lastEnding = null;
}

/** A request lands only if its candidate passes, and is turned down only after a second look. */
export function requestEffectEnds(s: State, as: End['as']): void {
  const merge = s.merge as NonNullable<State['merge']>;
  const { step, request = 'catch-up', clashes, isSecondLook } = merge;
  const { check } = s.settings;
  const isInHand = s.tasks.some((task) => task.id === CATCH_UP_TASK && isHeld(task));
  s.merge = null;

  if (step === 'catchUp' && (s.hasCaughtUp || as === 'empty' || isInHand)) return;

  if (step === 'land') {
    if (request === 'catch-up') s.hasCaughtUp = true;
    else request.step = 'cancelled';
    post(s.lead, 'run_changed', 'runtime', 'never');
  } else if (as === 'conflict' || isSecondLook) {
    turnDown(s, request);
  } else if (step !== 'check') {
    s.merge = { ...merge, step: 'check', clashes: as === 'clash' };
  } else if (clashes) {
    s.merge = { ...merge, isSecondLook: true };
  } else {
    s.merge = { ...merge, step: 'land' };
    s.tip = check ? { check, isGreen: true, isFinal: !s.settings.setup } : null;
  }
}

export function taskHasLanded(s: State, { id }: Task): void {
  if (id !== CATCH_UP_TASK) return;

  s.hasCaughtUp = true;
  post(s.lead, 'run_changed', 'runtime', 'never');
}
