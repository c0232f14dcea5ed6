import { openCall } from '../call/open.ts';
import { at, OUTSIDE } from '../shared/addresses.ts';
import { type Directive, record, reply, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { AgentTurnContext, Prompt, Step, TeamRequest } from './types.ts';

/** How an agent program's calls reach the charts that decide on them, and how it hears back. */

type Call = Signal<'CALL_TOOL'>['call'];

/** Each of these gives the teammate another worktree, or other rights in the one that it has. */
const CHANGES_ITS_PLACE = ['CLAIM_TASK', 'SUBMIT_PLAN', 'COMPLETE', 'FAIL'];

export function changesItsPlace(call: Call): call is TeamRequest {
  return call.kind === 'request' && CHANGES_ITS_PLACE.includes(call.request.type);
}

/** The call's digest, if to make it again is to learn nothing. An MCP server's answer may differ. */
export function repeatOf(call: Call): string {
  return call.kind === 'action' && call.effect !== 'query' ? '' : call.digest;
}

export function holderOf({ context, event }: Step, call: Call) {
  return call.kind === 'request' ? call.to : at.call(context.member, event.facts.freePosition);
}

/** The turn itself names the caller. */
export function dispatch(step: Step, call: Call): Directive[] {
  const { agent, member } = step.context;
  const caller = { agent, replyTo: at.agentTurn(member), call: call.id };
  const to = holderOf(step, call);

  if (call.kind === 'invalid') return [reply(caller, call.error, true)];
  if (call.kind === 'request') return [send(to, { ...call.request, caller })];

  return openCall(to, call, caller, member);
}

export function answerTheProgram(
  turn: AgentTurnContext,
  { id, isShown }: Omit<Prompt['open'][number], 'to'>,
  { text, isError }: { text: string; isError: boolean },
): Directive[] {
  return [
    ...(isShown ? [record(turn, { kind: 'result', call: id, text, isError })] : []),
    send(OUTSIDE, { type: 'ANSWER', call: id, text, isError }),
  ];
}
