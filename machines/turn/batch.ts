import { openCall } from '../call/open.ts';
import { type Address, at, LEAD } from '../shared/addresses.ts';
import { hasSideEffects } from '../shared/calls.ts';
import { type Directive, reply, send, spawn } from '../shared/outbox.ts';
import type { Request, Signal, ToolCall } from '../shared/signals.ts';
import type { Batch, TurnContext, TurnEvent } from './types.ts';

export const NO_BATCH: Batch = {
  waiting: 0,
  open: [],
  started: 0,
  hasFailure: false,
  waitingOn: null,
};

/** Each snapshot lists the open calls, so this bounds its size. */
const MOST_AT_ONCE = 16;

/** These stop the turn, so a call after them would never hear its result. */
const LAST_REQUESTS = ['COMPLETE', 'FAIL', 'SUBMIT_REVIEW', 'END_TURN'];

function comesLast(call: ToolCall): boolean {
  return call.kind === 'request' && LAST_REQUESTS.includes(call.request.type);
}

/** Whether the call is made for what it returns. Other requests return only that they were done. */
function bringsNews(call: ToolCall): boolean {
  return call.kind !== 'request' || call.request.type === 'PROPOSE';
}

/** Whether its failure holds back the call that comes last. */
function changesThings(call: ToolCall, agent: string): boolean {
  if (call.kind === 'request') return agent === LEAD;

  // Nobody can tell what a malformed call was meant to change.
  return call.kind === 'invalid' || (call.kind === 'action' && hasSideEffects(call.effect));
}

function mayOverlap(call: ToolCall): boolean {
  return call.kind === 'subagent' || (call.kind === 'action' && !hasSideEffects(call.effect));
}

/** All the calls of the last response, in order. A snapshot holds only how many of them still wait. */
export function callsOf(event: TurnEvent): ToolCall[] {
  if (event.type !== 'REPLIED') return event.facts.calls;

  const { calls } = event;
  return [...calls.filter((call) => !comesLast(call)), ...calls.filter(comesLast)];
}

export function queueOf({ waiting }: Batch, calls: ToolCall[], most = waiting): ToolCall[] {
  const first = calls.length - waiting;
  return calls.slice(first, first + most);
}

export function isOpen(batch: Batch, id: string): boolean {
  return batch.open.some((call) => call.id === id);
}

/** The next call, or the next run of reads, once all before it are answered. */
function startable(batch: Batch, event: TurnEvent): ToolCall[] {
  if (batch.open.length > 0) return [];

  const next = queueOf(batch, callsOf(event), MOST_AT_ONCE);
  const firstAlone = next.findIndex((call) => !mayOverlap(call));
  return firstAlone < 0 ? next : next.slice(0, Math.max(1, firstAlone));
}

function subagentName({ agent, subagents }: TurnContext, offset: number): string {
  return `${agent}.${subagents + offset + 1}`;
}

function addressOf(turn: TurnContext, call: ToolCall, offset: number): Address {
  if (call.kind === 'request') return call.to;
  if (call.kind === 'subagent') return at.subagent(subagentName(turn, offset));
  return at.call(turn.agent, turn.batch.started + offset);
}

function qualified(request: Request, { hasFailure }: Batch, event: TurnEvent): Request {
  if (request.type === 'COMPLETE' && hasFailure) return { ...request, besideAFailure: true };
  if (request.type !== 'END_TURN') return request;

  return { ...request, besideNews: hasFailure || callsOf(event).some(bringsNews) };
}

/** Hands each startable call to the chart that decides on it. The turn itself names the caller. */
export function dispatch(turn: TurnContext, event: TurnEvent): Directive[] {
  const { agent, member, model, team } = turn;

  return startable(turn.batch, event).flatMap((call, offset) => {
    const to = addressOf(turn, call, offset);
    const caller = { agent, replyTo: at.turn(agent), call: call.id };

    switch (call.kind) {
      case 'invalid':
        return [reply(caller, call.error, true)];
      case 'request':
        return [send(to, { ...qualified(call.request, turn.batch, event), caller })];
      case 'subagent':
        return [
          spawn<'subagent'>(to, {
            agent: subagentName(turn, offset),
            caller,
            member,
            model,
            team,
          }),
          send(to, { type: 'TELL', text: call.prompt }),
        ];
      default:
        return openCall(to, call, caller, member);
    }
  });
}

export function withStarted(turn: TurnContext, event: TurnEvent): Partial<TurnContext> {
  const { batch } = turn;
  const calls = startable(batch, event);
  const open = calls.map((call, offset) => ({
    id: call.id,
    to: addressOf(turn, call, offset),
    changes: changesThings(call, turn.agent),
  }));

  return {
    subagents: turn.subagents + (calls.some(({ kind }) => kind === 'subagent') ? calls.length : 0),
    batch: {
      ...batch,
      waiting: batch.waiting - calls.length,
      open,
      started: batch.started + calls.length,
    },
  };
}

export function withAnswer(turn: TurnContext, answer: Signal<'ANSWER'>): Partial<TurnContext> {
  const { batch } = turn;
  const call = batch.open.find(({ id }) => id === answer.call);

  return {
    batch: {
      ...batch,
      open: batch.open.filter(({ id }) => id !== answer.call),
      waitingOn: null,
      hasFailure: batch.hasFailure || (answer.isError && call?.changes === true),
    },
  };
}
