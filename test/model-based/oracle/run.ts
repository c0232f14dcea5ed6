import { plansUnderReview, withdrawHostRequests } from './approvals.ts';
import { hasABrokenFile } from './batch.ts';
import { claim, mayClaim, revoke, stateOf } from './board.ts';
import { hasUsersRequest } from './follow-up.ts';
import { hasFinalVerdict } from './merging.ts';
import { endReview, isReviewing, startReview } from './review.ts';
import {
  agentsOf,
  hasUrgentMail,
  isAskedToStop,
  isCalling,
  isRunning,
  pause,
  post,
  type Rule,
  type State,
  stopTurn,
  type Teammate,
  whenever,
} from './state.ts';
import { askToStop, hasLeft, isIdle } from './team.ts';
import { remind } from './turns.ts';

/** Who wakes for what (guarantees 6 and 7), and when a run is over. */

/** Owns a task, but has ended its turn to wait for an answer. */
const isListening = ({ turn, task }: Teammate) => turn === 'over' && task?.step === 'worked on';
const hasModelLead = (s: State) => s.settings.lead === 'model';
const leadHasMail = (s: State) => s.lead.unread.some(({ wakes }) => wakes !== 'never');

function waitsForTheUser(s: State): boolean {
  const hasPlan = s.settings.planReviewer === 'user' && plansUnderReview(s).length > 0;
  return hasPlan || s.approvals.some(({ state }) => state === 'pending');
}

function teamCanMove(s: State): boolean {
  return (
    s.teammates.some((one) => !isIdle(one) && !isListening(one) && !hasLeft(one)) ||
    s.tasks.some((task) => ['integrating', 'releasing'].includes(stateOf(s, task))) ||
    s.shutdowns.some(({ state }) => state === 'pending') ||
    s.subagents.some(({ cut }) => cut) ||
    isReviewing(s) ||
    hasUsersRequest(s) ||
    waitsForTheUser(s)
  );
}

export function nobodyCanMove(s: State): boolean {
  return !teamCanMove(s) && s.lead.turn === 'over' && !(hasModelLead(s) && leadHasMail(s));
}

export const wakeForMail = whenever(
  (s) => s.teammates,
  (teammate, s) =>
    hasUrgentMail(teammate) &&
    (isListening(teammate) || (isIdle(teammate) && !isAskedToStop(s, teammate))),
  (teammate) => Object.assign(teammate, { turn: 'wants the model', hasReportedIdle: false }),
);

/** No ready task waits while a teammate who fits it is idle. Who gets which is the host's choice. */
export function handOutWork(s: State, hostsTasks: Record<string, string>): boolean {
  const matches = s.teammates
    .filter((teammate) => isRunning(s) && isIdle(teammate))
    .flatMap((teammate) => s.tasks.map((task) => ({ teammate, task })))
    .filter(({ teammate, task }) => mayClaim(s, teammate, task));

  const match =
    matches.find(({ teammate, task }) => hostsTasks[task.id]?.endsWith(` ${teammate.name}`)) ??
    matches[0];
  if (match) claim(s, match.teammate, match.task);
  return match !== undefined;
}

export const reportIdle = whenever(
  (s) => s.teammates,
  (teammate, s) => isRunning(s) && isIdle(teammate) && !teammate.hasReportedIdle,
  (teammate, s) => {
    teammate.hasReportedIdle = true;
    post(s.lead, 'idle_notification', teammate.name, 'never');
  },
);

export const wakeTheLead: Rule = (s) => {
  if (!hasModelLead(s) || s.lead.turn !== 'over' || s.lead.stopped) return false;
  const unreviewed = s.settings.planReviewer === 'lead' ? plansUnderReview(s) : [];

  if (!hasUrgentMail(s.lead) && unreviewed.length > 0) {
    for (const task of unreviewed) {
      if (task.gate && task.gate.reminders++ === 2) revoke(s, task, 'failed');
      else post(s.lead, 'plan_approval_request', 'runtime', 'now');
    }
    return true;
  }

  const wakes = hasUrgentMail(s.lead) || (leadHasMail(s) && isRunning(s) && !teamCanMove(s));
  if (wakes) s.lead.turn = 'wants the model';
  return wakes;
};

export function close(s: State, ending: NonNullable<State['ending']>): void {
  s.ending ??= (ending === 'over' && s.lastEnding) || ending;
  s.lastEnding = null;
  s.isReopening = false;
  s.pause = null;
  s.lead.stopped = true;
  withdrawHostRequests(s);
  stopTurn(s.lead);
  endReview(s);

  for (const teammate of s.teammates) if (!teammate.stopped) askToStop(s, teammate, 'runtime');
}

const unfinishedOf = (s: State) =>
  s.tasks
    .map((task) => stateOf(s, task))
    .filter((one) => !['completed', 'unchanged', 'cancelled'].includes(one));
const tipIsRed = (s: State) => s.settings.check !== null && !s.tip?.isGreen;

const reviewIsDue = (s: State) => s.settings.review && s.hasUnreviewedWork;
const isQuiet = (s: State) => !teamCanMove(s) && s.teammates.every(hasLeft);

/** Guarantee 27. */
const droppedAFailure = (s: State) =>
  s.tasks.some(
    ({ step, hasFailed, replacedBy }) =>
      step === 'cancelled' &&
      hasFailed &&
      !replacedBy?.every((id) => s.tasks.find((task) => task.id === id)?.step === 'completed'),
  );

export const isVerifying = (s: State) => s.settings.ending === 'automatic' && nobodyCanMove(s);
export const verdictIsDue = (s: State) =>
  s.ending ? isQuiet(s) : isVerifying(s) && !reviewIsDue(s) && !s.teammates.some(isListening);

export const goOnOnceCaughtUp: Rule = (s) => {
  if (!s.isReopening || s.pause) return false;

  if (waitsForTheUser(s) && s.settings.onAsk === 'deny') pause(s, 'approval');
  else if (hasUsersRequest(s)) return false;
  else if (s.lastEnding) close(s, 'over');
  else s.isReopening = false;
  return true;
};

export const pauseOrClose: Rule = (s) => {
  if (!isRunning(s)) return false;
  const listeners = s.teammates.filter(isListening);
  const hasTrouble =
    unfinishedOf(s).length > 0 || (tipIsRed(s) && (!s.startsRed || s.secondChances === 2));

  if (waitsForTheUser(s) && s.settings.onAsk === 'deny') {
    pause(s, 'approval');
  } else if (nobodyCanMove(s) && listeners.length > 0) {
    for (const listener of listeners) remind(s, listener);
  } else if (nobodyCanMove(s) && reviewIsDue(s)) {
    startReview(s);
  } else if (nobodyCanMove(s) && s.sawALoop) {
    if (s.settings.ending === 'automatic') close(s, 'stalled');
    else pause(s, 'stalled');
    s.sawALoop = false;
  } else if (!isVerifying(s) || s.merge) {
    return false;
  } else if (hasTrouble && hasModelLead(s) && s.secondChances && !s.leadGaveUp) {
    s.secondChances -= 1;
    post(s.lead, 'error', 'runtime', 'now');
  } else {
    close(s, 'over');
  }
  return true;
};

function outcomeOf(s: State): string {
  const unfinished = unfinishedOf(s);
  const nobodyTookThem = unfinished.every((state) => state === 'pending' || state === 'blocked');

  if (s.ending === 'stalled') return 'stalled';
  if (s.ending === 'over' && unfinished.length > 0 && nobodyTookThem) return 'stalled';
  if (droppedAFailure(s) || hasABrokenFile(s)) return 'partial';

  const ranToItsEnd = hasFinalVerdict(s) && (s.ending === 'over' || s.settings.ending === 'manual');
  if (unfinished.length === 0 && ranToItsEnd && !s.leadGaveUp) {
    if (s.leadFailed || (tipIsRed(s) && !s.startsRed)) return 'failed';
    return tipIsRed(s) ? 'inherited' : 'done';
  }
  return s.tasks.some(({ step }) => step === 'completed') ? 'partial' : 'failed';
}

/** A run may finish once it has a branch with a checked tip, and nothing is under way. */
export function mayFinish(s: State): boolean {
  const isOver = !s.merge && !teamCanMove(s) && !agentsOf(s).some(isCalling);
  return Boolean(
    s.ending &&
      !s.outcome &&
      !s.pause &&
      s.hasBranch &&
      (hasFinalVerdict(s) || s.hasGivenUp) &&
      isOver,
  );
}

export function finish(s: State): void {
  s.outcome = outcomeOf(s);
}

/** Guarantee 22: if anything has landed, the branch is first confirmed to be where it was put. */
export const finishIfNothingLanded = whenever(
  (s) => [s],
  (s) => mayFinish(s) && !s.tasks.some(({ step, readOnly }) => step === 'completed' && !readOnly),
  finish,
);
