import { revoke, stateOf } from './board.ts';
import {
  type Agent,
  agentsOf,
  isCalling,
  pause,
  type Rule,
  type State,
  teammateOf,
  whenever,
} from './state.ts';
import { failTurn } from './turns.ts';

/** Guarantee 18: when the model may be called, and what happens at a cap. */

/** 32,000 output tokens at the default models' US-only prices. The scenarios' prompts add little. */
const worstCaseOf = ({ name }: Agent) => (name.startsWith('lead') ? 0.704 : 0.352);

function taskInHand(s: State, { name }: Agent) {
  const task = teammateOf(s, name.split('.')[0])?.task;
  return task?.step === 'worked on' ? task : undefined;
}

/** Replies cost nothing here, but a call that is lost in a crash counts in full. */
export function chargeLostCall(s: State, agent: Agent): void {
  const task = taskInHand(s, agent);

  s.spent += worstCaseOf(agent);
  if (task) task.spent += worstCaseOf(agent);
}

/** The last twentieth of the time that is left is kept for work that is paid for. */
export function startClock(s: State): void {
  const { timeoutMs } = s.settings;
  s.lastCallAt = timeoutMs === null ? Infinity : timeoutMs - Math.floor((timeoutMs - s.now) / 20);
}

export function taskBudgetIsSpent(s: State, agent: Agent): boolean {
  return (taskInHand(s, agent)?.spent ?? 0) >= (s.settings.taskBudget ?? Infinity);
}

export const taskLimits: Rule[] = [
  whenever(
    (s) => s.tasks,
    ({ step, startedAt }, s) =>
      step === 'worked on' && s.now >= startedAt + (s.settings.taskTimeoutMs ?? Infinity),
    (task, s) => revoke(s, task, 'failed'),
  ),
  whenever(
    agentsOf,
    (agent, s) => agent.turn === 'wants the model' && taskBudgetIsSpent(s, agent),
    (agent, s) => failTurn(s, agent),
  ),
];

function paidWorkIsUnderWay(s: State): boolean {
  return (
    agentsOf(s).some(isCalling) ||
    s.calls.some(({ step }) => step.startsWith('tool.')) ||
    s.tasks.some((task) => stateOf(s, task) === 'integrating' && task.step !== 'deferred')
  );
}

/** Which of several agents goes first is the host's choice. */
export function callTheModel(s: State, hostsEffects: string[]): boolean {
  const { budget, concurrency } = s.settings;
  const inFlight = agentsOf(s).filter(isCalling);
  const inLine = agentsOf(s).filter(({ turn, program }) => turn === 'wants the model' && !program);
  // After a throttle a provider's agents wait, and then try one call at a time.
  const isThrottled = ({ provider }: Agent) => {
    const until = s.throttledUntil[provider];
    return until !== undefined && (until > s.now || inFlight.some((a) => a.provider === provider));
  };
  const agent =
    inLine.find(({ name }) => hostsEffects.some((effect) => effect.endsWith(` ${name}`))) ??
    inLine.find((one) => !isThrottled(one)) ??
    inLine[0];
  if (!agent || s.pause || s.ending || s.isReopening) return false;

  const worstCase = [agent, ...inFlight].reduce((sum, one) => sum + worstCaseOf(one), s.spent);
  if (worstCase > budget || s.now >= s.lastCallAt) {
    if (!paidWorkIsUnderWay(s)) pause(s, worstCase > budget ? 'budget' : 'timeout');
    return s.pause !== null;
  }

  if (inFlight.length >= concurrency || isThrottled(agent)) return false;

  const compacts = agent.mustCompact || (agent.isFull && !agent.isOnTrial);
  agent.turn = compacts ? 'model.summarise' : 'model.call';
  if (s.meteredCalls.includes(agent)) agent.turn = 'agent.forward';
  if (!compacts) readMail(agent);
  return true;
}

/** Guarantee 5: all unread mail enters the history, in order, with the very next request. */
export function readMail(agent: Agent): void {
  const letters = agent.unread.splice(0);
  agent.read.push(...letters);
  if (letters.some(({ from }) => from === 'user')) agent.repeats = 0;
}
