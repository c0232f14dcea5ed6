import { revoke, stateOf } from './board.ts';
import {
  type Agent,
  isCalling,
  isInCharge,
  isPrompted,
  membersOf,
  post,
  type Rule,
  type Shutdown,
  type State,
  stopTurn,
  type Teammate,
  type Tool,
  teammateOf,
  whenever,
} from './state.ts';

/** Mail (guarantees 4 and 5) and shutdown (16). */

const pending = (s: State) => s.shutdowns.filter(({ state }) => state === 'pending');
const isWritten = ({ type, from }: Agent['unread'][number]) =>
  from !== 'runtime' && (type === 'message' || type === 'broadcast');

export const isIdle = ({ turn, task, stopped }: Teammate) => turn === 'over' && !task && !stopped;
export const hasLeft = (one: Teammate) =>
  one.stopped && !one.task && !isCalling(one) && !isPrompted(one);

/** A teammate has one request open at most. */
export function askToStop(s: State, teammate: Teammate, by: string): void {
  const earlier = s.shutdowns.filter((one) => one.teammate === teammate);
  let request = earlier.find(({ state }) => state === 'pending');

  if (!request) {
    const id = `req_stop-${teammate.name}-${earlier.length + 1}`;
    const deadline = s.now + s.settings.graceMs;
    request = { id, state: 'pending', teammate, mayBeRejected: true, deadline };

    s.shutdowns.push(request);
    if (!isIdle(teammate) && by !== 'runtime') post(teammate, 'shutdown_request', by, 'now');
  }

  if (by !== 'lead') request.mayBeRejected = false;
  if (by === 'runtime') request.deadline = s.now;
}

function shutDown(s: State, request: Shutdown, state: 'approved' | 'forced'): void {
  const { teammate } = request;
  request.state = state;
  teammate.stopped = true;
  stopTurn(teammate);
  post(s.lead, 'shutdown_response', teammate.name, 'when all is still');

  // The task returns to the board, but a commit that is already submitted stays in the queue.
  const { task } = teammate;
  if (task && stateOf(s, task) === 'in_progress') revoke(s, task, 'unclaimed');
  else if (task && stateOf(s, task) === 'integrating') teammate.task = null;
}

export const shutdownRules: Rule[] = [
  whenever(
    pending,
    ({ teammate }) => isIdle(teammate),
    (request, s) => shutDown(s, request, 'approved'),
  ),
  whenever(
    pending,
    ({ deadline }, s) => deadline <= s.now,
    (request, s) => shutDown(s, request, 'forced'),
  ),
  whenever(
    (s) => s.teammates,
    (teammate) => hasLeft(teammate) && teammate.unread.length > 0,
    (teammate, s) => {
      s.deadLetters += teammate.unread.splice(0).filter(isWritten).length;
    },
  ),
];

/** The user's interruption cuts short whatever can be. A verdict or a worktree is waited for. */
export function interrupt(agent: Agent): void {
  if (isCalling(agent)) agent.cut ??= 'to read';
  if (isPrompted(agent) && [null, 'to make its request'].includes(agent.cut)) agent.cut = 'to read';

  for (const call of agent.batch) {
    const isWaiting = call.step === 'waits';
    if (call.step === 'ok' || (isWaiting && ['complete_task', 'claim_task'].includes(call.name))) {
      continue;
    }
    call.step = isWaiting && call.name === 'submit_plan' ? 'ok' : 'error';
  }
}

export const teamTools: Record<string, Tool> = {
  send_message(s, { by, input }) {
    const present = membersOf(s).filter(({ stopped }) => !stopped);
    const to = present.find(({ name }) => name === input.to && name !== by);
    if (!to || (by !== 'user' && !present.some(({ name }) => name === by))) return false;

    post(to, 'message', by, input.quiet ? 'when all is still' : 'now', input.content);
    if (by === 'user') s.sawALoop = false;
    if (by === 'user' && to === s.lead) s.leadGaveUp = false;
    if (by === 'user' && input.interrupt) interrupt(to);
    return true;
  },

  broadcast(s, call) {
    if (!isInCharge(call)) return false;

    for (const teammate of s.teammates) post(teammate, 'broadcast', call.by, 'now');
    return true;
  },

  request_shutdown(s, call) {
    const teammate = teammateOf(s, call.input.teammate);
    if (!isInCharge(call) || !teammate || teammate.stopped) return false;

    askToStop(s, teammate, call.by);
    return true;
  },

  respond_shutdown(s, call) {
    const request = pending(s).find(({ id }) => id === call.input.request_id);
    if (request?.teammate.name !== call.by) return false;

    if (call.input.approve) {
      shutDown(s, request, 'approved');
      return true;
    }
    if (!request.mayBeRejected) return false;

    request.state = 'rejected';
    post(s.lead, 'shutdown_response', call.by, 'now');
    return true;
  },
};
