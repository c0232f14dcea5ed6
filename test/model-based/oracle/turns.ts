import type { End } from '../../../src/verify/surroundings/choice.ts';
import { revoke } from './board.ts';
import { mayOverlap, startCall } from './calls.ts';
import { endReview, isReviewer, reviewerFallsSilent } from './review.ts';
import {
  type Agent,
  agentsOf,
  type Call,
  hasUrgentMail,
  isAnswered,
  pause,
  post,
  type Rule,
  type State,
  stopTurn,
  type Teammate,
  teammateOf,
  whenever,
} from './state.ts';

/** The agent loop: what follows from a reply or a fault. */

type Ending = Pick<End, 'as' | 'calls' | 'retryAfterMs'>;

const REPLIES = [
  'unfinished',
  'filling the window',
  'nothing new',
  'to a cut prompt',
  'to a long prompt',
];

export function modelEffectEnds(s: State, agent: Agent, end: Ending): void {
  const { turn, cut } = agent;
  const isServed = !end.as || REPLIES.includes(end.as);

  Object.assign(agent, { turn: 'wants the model', cut: null });
  if (isServed && (s.throttledUntil[agent.provider] ?? 0) <= s.now) {
    s.throttledUntil[agent.provider] = undefined;
  }

  if (cut === 'to stop') {
    stopTurn(agent);
  } else if (!isServed) {
    meetFault(s, agent, end);
  } else if (turn === 'model.summarise') {
    Object.assign(agent, { mustCompact: false, isOnTrial: true });
  } else if (end.as === 'to a cut prompt') {
    pause(s, 'window');
  } else if (end.as === 'nothing new' && ++agent.repeats >= 10) {
    s.sawALoop = true;
    failTurn(s, agent);
  } else {
    takeReply(s, agent, end);
  }
}

const comesLast = ({ name }: Call) => ['complete_task', 'fail_task', 'end_turn'].includes(name);

function takeReply(s: State, agent: Agent, { calls = [], as }: Ending): void {
  const justAsked = agent.batch.some(({ name }) => name === 'send_message');
  const batch = calls
    .map((use): Call => ({ ...use, by: agent.name, step: 'queued', hasStarted: false }))
    .sort((a, b) => Number(comesLast(a)) - Number(comesLast(b)));

  s.calls.push(...batch);
  Object.assign(agent, { batch, hasReplied: true, isOnTrial: false, setbacks: 0, waited: 0 });
  agent.isFull = as === 'filling the window';

  if (batch.length > 0) agent.turn = 'acts';
  else if (as !== 'unfinished') endTurn(s, agent, justAsked);
}

/** With nobody to watch, a Lead that has only talked is asked once whether that was all. */
function leadFallsSilent(s: State): void {
  const onlyTalked = s.tasks.length === 0 && !s.calls.some(({ by }) => by === 'lead');

  if (onlyTalked && s.settings.ending === 'automatic' && !s.leadWasAsked) {
    s.leadWasAsked = true;
    s.lead.turn = 'wants the model';
  } else {
    s.leadFailed = false;
  }
}

export function endTurn(s: State, agent: Agent, justAsked: boolean): void {
  const teammate = teammateOf(s, agent.name);
  agent.turn = 'over';

  if (isReviewer(agent)) reviewerFallsSilent(s, agent);
  else if (agent.parent) agent.parent.step = 'ok';
  else if (!teammate) leadFallsSilent(s);
  else if (!teammate.task) post(s.lead, 'result', agent.name, 'when all is still', 'prose');
  else if (!justAsked && !hasUrgentMail(agent) && teammate.task.gate?.state !== 'pending') {
    remind(s, teammate);
  }
}

/** Guarantee 12: a teammate that idles on its task is reminded twice, and then the task fails. */
export function remind(s: State, teammate: Teammate): void {
  teammate.reminders += 1;

  if (teammate.reminders <= 2) teammate.turn = 'wants the model';
  else if (teammate.task) revoke(s, teammate.task, 'failed');
}

/** Guarantee 30: the conversation is as it was before the trouble. */
function block(s: State, agent: Agent, reason: string): void {
  Object.assign(agent, { waited: 0, setbacks: 0, mustCompact: false, isOnTrial: false });
  pause(s, reason);
}

function meetFault(s: State, agent: Agent, { as: fault, retryAfterMs = 0 }: Ending): void {
  const isLocal = s.settings.model === 'local';
  const overflows = fault === 'overflow' || fault === 'past a smaller window';
  const isTooLong = overflows || (fault === 'invalid' && agent.hasReplied && !agent.isOnTrial);

  // The first overflow may only mean that too long a reply was asked for.
  if (fault === 'past a smaller window' && !agent.knowsItsWindow) {
    agent.knowsItsWindow = true;
    return;
  }

  if (fault === 'throttled' || fault === 'transient') {
    agent.waited += retryAfterMs;
    if (agent.waited > s.settings.maxWaitMs) {
      block(s, agent, 'outage');
      return;
    }

    Object.assign(agent, { turn: 'backs off', backsOffUntil: s.now + retryAfterMs });
    if (fault === 'throttled') s.throttledUntil[agent.provider] = agent.backsOffUntil;
  } else if (isTooLong && agent.setbacks < 3) {
    Object.assign(agent, { setbacks: agent.setbacks + 1, mustCompact: true, isOnTrial: false });
  } else if (fault === 'truncated' && agent.setbacks < 2) {
    agent.setbacks += 1;
  } else if (overflows && isLocal) {
    block(s, agent, 'window');
  } else if (fault === 'refused' && agent === s.lead) {
    block(s, agent, 'refusal');
  } else if (fault === 'account' || fault === 'invalid') {
    block(s, agent, 'account');
  } else if (fault !== 'aborted') {
    failTurn(s, agent);
  }
}

/** Guarantee 21: a failing model never strands a task. */
export function failTurn(s: State, agent: Agent): void {
  const teammate = teammateOf(s, agent.name);
  stopTurn(agent);
  if (teammate)
    Object.assign(agent, {
      hasReplied: false,
      mustCompact: false,
      isFull: false,
      isOnTrial: false,
    });

  if (isReviewer(agent)) endReview(s);
  else if (agent.parent) agent.parent.step = 'error';
  else if (!teammate) s.leadFailed = true;
  else if (teammate.task) revoke(s, teammate.task, 'failed');
  else post(s.lead, 'error', agent.name, 'now');
}

/** The calls of one reply take effect in order, except that reads may overlap. */
function nextCallOf({ batch }: Agent): Call | undefined {
  const next = batch.find(({ step }) => step === 'queued');
  const open = batch.filter((call) => call.step !== 'queued' && !isAnswered(call));
  return next && (open.length === 0 || [...open, next].every(mayOverlap)) ? next : undefined;
}

export const turnRules: Rule[] = [
  whenever(agentsOf, nextCallOf, (agent, s) => startCall(s, nextCallOf(agent) as Call)),
  whenever(
    agentsOf,
    ({ turn, batch }) => turn === 'acts' && batch.every(isAnswered),
    (agent) => Object.assign(agent, { turn: 'wants the model' }),
  ),
  whenever(
    agentsOf,
    ({ turn, backsOffUntil }, s) => turn === 'backs off' && backsOffUntil <= s.now,
    (agent) => Object.assign(agent, { turn: 'wants the model' }),
  ),
  whenever(
    (s) => s.subagents,
    ({ parent, turn, cut }) => parent && isAnswered(parent) && turn !== 'over' && !cut,
    stopTurn,
  ),
];
