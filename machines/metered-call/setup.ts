import { setup } from 'xstate';
import { at } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { type Directive, outbox, send, startOnce } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { chargeTask, pay } from '../turn/billing.ts';
import type { MeteredCallContext, MeteredCallEvent, MeteredCallInput } from './types.ts';

const USUAL_HOLD_MS = 1_000;

export const meteredCallSetup = setup({
  types: {
    input: {} as MeteredCallInput,
    context: {} as MeteredCallContext,
    events: {} as MeteredCallEvent,
    emitted: {} as Directive,
  },

  guards: {
    runIsPaused: ({ event }) => event.facts.runIsPaused,
    wasThrottled: (_, { fault }: Signal<'FORWARDED'>) => fault?.kind === 'throttled',
  },

  actions: {
    hold: assign({ reservation: (_, { reservation }: Signal<'GRANTED'>) => reservation }),
    forward: outbox(({ context: { request, maxTokens } }) =>
      startOnce({ kind: 'agent.forward', request, maxTokens }),
    ),
    abortCall: outbox(() => ({ type: 'abort' })),
    pay: outbox(({ context, event }) => [...pay(context, event), ...chargeTask(context, event)]),
    holdTheProvider: outbox(({ context: { model } }, { fault }: Signal<'FORWARDED'>) => {
      const asked = fault?.kind === 'throttled' ? fault.retryAfterMs : undefined;
      return send(at.limiter, { type: 'THROTTLED', ms: asked ?? USUAL_HOLD_MS, model });
    }),
    reportEnd: outbox(({ context: { member, mostPrompt } }, { fault }: Signal<'FORWARDED'>) =>
      send(at.agentTurn(member), { type: 'CALL_ENDED', mostPrompt, fault: fault ?? null }),
    ),
    reportRefusal: outbox(({ context }) =>
      send(at.agentTurn(context.member), { type: 'CALL_REFUSED' }),
    ),
  },
});
