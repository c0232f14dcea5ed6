import { setup } from 'xstate';
import { CALL_ERRORS } from '../call/wording.ts';
import { at } from '../shared/addresses.ts';
import { type Directive, outbox, reply, send, spawn } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { SubagentEvent, SubagentInput } from './types.ts';

export const subagentSetup = setup({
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
    startTurn: outbox(({ context: { agent, member, model, team } }, { text }: Signal<'TELL'>) => [
      spawn(at.turn(agent), {
        agent,
        member,
        model,
        team,
        owner: at.subagent(agent),
        profile: 'subagent',
      }),
      send(at.turn(agent), { type: 'TELL', text }),
      send(at.turn(agent), { type: 'WAKE' }),
    ]),
    stopTurn: outbox(({ context }) => send(at.turn(context.agent), { type: 'STOP' })),
    closeTurn: outbox(({ context }) => send(at.turn(context.agent), { type: 'CLOSE' })),

    returnSummary: outbox(({ context }, { text }: Signal<'TURN_ENDED'>) =>
      reply(context.caller, text || 'The subagent said nothing.', false),
    ),
    returnFailure: outbox(({ context }, { reason }: Signal<'TURN_FAILED'>) =>
      reply(context.caller, reason, true),
    ),
    fail: outbox(({ context }, error: keyof typeof CALL_ERRORS) =>
      reply(context.caller, CALL_ERRORS[error], true),
    ),
  },
});
