import { setup } from 'xstate';
import { at, LEAD, RUNTIME } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { answer, type Directive, mail, outbox, refuse, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { ShutdownContext, ShutdownEvent, ShutdownInput } from './types.ts';
import { shutdownRequest } from './wording.ts';

export const shutdownSetup = setup({
  types: {
    input: {} as ShutdownInput,
    context: {} as ShutdownContext,
    events: {} as ShutdownEvent,
    emitted: {} as Directive,
  },

  guards: {
    isFromTheAddressee: ({ context }, { caller }: Signal<'RESPOND'>) =>
      caller.agent === context.teammate,
    approves: (_, { approve }: Signal<'RESPOND'>) => approve,
    mayBeRejected: ({ context }) => context.by === LEAD,
    runIsClosing: ({ context, event }) =>
      (event.type === 'INSIST' ? event.by : context.by) === RUNTIME,
    outranksTheLead: (_, { by }: Signal<'INSIST'>) => by !== LEAD,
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
    makeBinding: assign({ by: (_, { by }: Signal<'INSIST'>) => by }),
    acknowledge: outbox((_, { caller }: Signal<'RESPOND'>) => answer(caller, { recorded: true })),
    refuseRejection: outbox((_, { caller }: Signal<'RESPOND'>) =>
      refuse(caller, 'The user asked for this, so it cannot be rejected.'),
    ),

    dismiss: outbox(({ context: { id, teammate } }, outcome: 'approved' | 'forced') => [
      send(at.member(teammate), { type: 'DISMISS', outcome }),
      mail(LEAD, { type: 'shutdown_response', from: teammate, request: id, content: outcome }),
    ]),
    reportRejection: outbox(({ context: { id, teammate } }, { reason }: Signal<'RESPOND'>) => [
      send(at.member(teammate), { type: 'SHUTDOWN_REJECTED' }),
      mail(LEAD, {
        type: 'shutdown_response',
        from: teammate,
        request: id,
        priority: 'urgent',
        content: `rejected: ${reason ?? 'no reason given'}`,
      }),
    ]),
  },
});
