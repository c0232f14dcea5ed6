import { setup } from 'xstate';
import type { TurnInput } from './turn.setup.ts';
import { at } from './vocabulary/addresses.ts';
import type { Caller } from './vocabulary/calls.ts';
import { as, type Directive, outbox, reply, send, spawn } from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';
import { CALL_ERRORS } from './wording/call.ts';

export interface SubagentInput {
  agent: string;
  caller: Caller;
  /** The member whose read access and budget the subagent uses. */
  member: string;
  model: string;
  team: string | null;
}

export type SubagentEvent = Delivered<
  'TELL' | 'TURN_ENDED' | 'TURN_FAILED' | 'TURN_STOPPED' | 'CANCEL',
  unknown
>;

export const subagentMachine = setup({
  types: {
    input: {} as SubagentInput,
    context: {} as SubagentInput,
    events: {} as SubagentEvent,
    emitted: {} as Directive,
  },

  guards: {
    callerIsAMember: ({ context }) => context.caller.agent === context.member,
  },

  actions: {
    startTurn: outbox(({ context: { agent, member, model, team }, event }) => [
      spawn<TurnInput>(at.turn(agent), {
        agent,
        member,
        model,
        team,
        owner: at.subagent(agent),
        profile: 'subagent',
      }),
      send(at.turn(agent), { type: 'TELL', text: as(event, 'TELL').text }),
      send(at.turn(agent), { type: 'WAKE' }),
    ]),
    stopTurn: outbox(({ context }) => send(at.turn(context.agent), { type: 'STOP' })),
    closeTurn: outbox(({ context }) => send(at.turn(context.agent), { type: 'CLOSE' })),

    returnSummary: outbox(({ context, event }) =>
      reply(context.caller, as(event, 'TURN_ENDED').text || 'The subagent said nothing.', false),
    ),
    returnFailure: outbox(({ context, event }) =>
      reply(context.caller, as(event, 'TURN_FAILED').reason, true),
    ),
    fail: outbox(({ context }, error: keyof typeof CALL_ERRORS) =>
      reply(context.caller, CALL_ERRORS[error], true),
    ),
  },
}).createMachine({
  id: 'subagent',
  description: 'A one-shot, read-only agent. It returns a summary and is gone.',
  context: ({ input }) => ({ ...input }),
  initial: 'requested',

  states: {
    requested: {
      description: 'Only a member may start one, so subagents cannot nest.',
      on: {
        TELL: [
          { guard: 'callerIsAMember', target: 'working', actions: 'startTurn' },
          { target: 'gone', actions: { type: 'fail', params: 'notOffered' } },
        ],
      },
    },

    working: {
      description: "Runs on the turn chart, with its caller's read access and budget.",
      on: {
        TURN_ENDED: { target: 'gone', actions: ['returnSummary', 'closeTurn'] },
        TURN_FAILED: { target: 'gone', actions: ['returnFailure', 'closeTurn'] },
        CANCEL: {
          target: 'stopping',
          actions: ['stopTurn', { type: 'fail', params: 'interrupted' }],
        },
      },
    },

    stopping: {
      description: 'Its call in flight is cut short, and still paid for.',
      tags: 'moving',
      on: { TURN_STOPPED: { target: 'gone', actions: 'closeTurn' } },
    },

    gone: { description: 'Nothing of it remains but its transcript.', type: 'final' },
  },
});
