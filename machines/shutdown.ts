import { and, assign, setup } from 'xstate';
import { at, LEAD, RUNTIME } from './vocabulary/addresses.ts';
import { answer, as, type Directive, mail, outbox, refuse, send } from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';
import { shutdownRequest } from './wording/teammate.ts';

export interface ShutdownInput {
  id: string;
  teammate: string;
  /** The Lead, the user, or the runtime when the run closes. */
  by: string;
  graceMs: number;
}

export type ShutdownContext = ShutdownInput;

export type ShutdownEvent = Delivered<'OPEN' | 'RESPOND' | 'CONSENT' | 'INSIST', unknown>;

export const shutdownMachine = setup({
  types: {
    input: {} as ShutdownInput,
    context: {} as ShutdownContext,
    events: {} as ShutdownEvent,
    emitted: {} as Directive,
  },

  guards: {
    isFromTheAddressee: ({ context, event }) =>
      as(event, 'RESPOND').caller.agent === context.teammate,
    approves: ({ event }) => as(event, 'RESPOND').approve,
    mayBeRejected: ({ context }) => context.by === LEAD,
    runIsClosing: ({ context, event }) =>
      (event.type === 'INSIST' ? event.by : context.by) === RUNTIME,
    outranksTheLead: ({ event }) => as(event, 'INSIST').by !== LEAD,
  },

  // XState's `transition()` also builds a throwaway actor, which has no input.
  delays: { grace: ({ context }) => context.graceMs ?? 0 },

  actions: {
    ask: outbox(({ context }) =>
      mail(context.teammate, {
        type: 'shutdown_request',
        from: context.by,
        request: context.id,
        content: shutdownRequest(context),
      }),
    ),
    makeBinding: assign({ by: ({ event }) => as(event, 'INSIST').by }),
    acknowledge: outbox(({ event }) => answer(as(event, 'RESPOND').caller, { recorded: true })),
    refuseRejection: outbox(({ event }) =>
      refuse(as(event, 'RESPOND').caller, 'The user asked for this, so it cannot be rejected.'),
    ),

    dismiss: outbox(({ context: { id, teammate } }, outcome: 'approved' | 'forced') => [
      send(at.member(teammate), { type: 'DISMISS', outcome }),
      mail(LEAD, { type: 'shutdown_response', from: teammate, request: id, content: outcome }),
    ]),
    reportRejection: outbox(({ context: { id, teammate }, event }) => [
      send(at.member(teammate), { type: 'SHUTDOWN_REJECTED' }),
      mail(LEAD, {
        type: 'shutdown_response',
        from: teammate,
        request: id,
        priority: 'urgent',
        content: `rejected: ${as(event, 'RESPOND').reason ?? 'no reason given'}`,
      }),
    ]),
  },
}).createMachine({
  id: 'shutdown',
  description:
    'One request that a teammate stop. It ends by its deadline, with or without a model.',
  context: ({ input }) => ({ ...input }),
  initial: 'pending',

  states: {
    pending: {
      description: 'The teammate takes no new task, and finds the request in its next call.',
      tags: 'moving',
      after: { grace: 'forced' },
      on: {
        OPEN: [{ guard: 'runIsClosing', target: 'forced' }, { actions: 'ask' }],
        CONSENT: 'approved',
        RESPOND: [
          {
            guard: and(['isFromTheAddressee', 'approves']),
            target: 'approved',
            actions: 'acknowledge',
          },
          {
            guard: and(['isFromTheAddressee', 'mayBeRejected']),
            target: 'rejected',
            actions: 'acknowledge',
          },
          { guard: 'isFromTheAddressee', actions: 'refuseRejection' },
        ],
        INSIST: [
          { guard: 'runIsClosing', target: 'forced' },
          { guard: 'outranksTheLead', actions: 'makeBinding' },
        ],
      },
    },

    approved: {
      description: 'The teammate agreed, finished its task, or was idle.',
      type: 'final',
      entry: { type: 'dismiss', params: 'approved' },
    },

    rejected: {
      description: 'The teammate goes on, and the Lead hears why.',
      type: 'final',
      entry: 'reportRejection',
    },

    forced: {
      description: 'Commands are killed, the work is saved and the task returns to the board.',
      type: 'final',
      entry: { type: 'dismiss', params: 'forced' },
    },
  },
});
