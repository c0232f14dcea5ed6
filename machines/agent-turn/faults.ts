import { at } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import type { Fault } from '../shared/model.ts';
import { outbox, publish, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { pausedFor } from '../turn/wording.ts';
import { agentTurnSetup } from './setup.ts';
import type { Step } from './types.ts';
import * as wording from './wording.ts';

/** What the turn does when an agent program breaks down, or its model calls fail. */

const BREAKDOWNS = 2;
/** The program has already tried again by itself. */
const BACKOFF_MS = 30_000;

function faultIs(...kinds: Fault['kind'][]) {
  return ({ context: { prompt } }: Step) =>
    kinds.some((kind) => kind === prompt.longest.fault?.kind);
}

export const faultSetup = agentTurnSetup.extend({
  guards: {
    modelWasUnavailable: faultIs('throttled', 'transient'),
    providerTurnedItAway: faultIs('account', 'invalid'),
    modelCannotGoOn: faultIs('overflow', 'refused'),
    canWaitLonger: ({ context, event }) => context.waitedMs + BACKOFF_MS <= event.facts.maxWaitMs,
    brokeDown: (_, { error }: Signal<'PROMPTED'>) => error !== undefined,
    heardThePrompt: ({ context }) => context.prompt.texts === 0,
    mayBreakDownAgain: ({ context }) => context.breakdowns < BREAKDOWNS,
  },

  delays: { backoff: BACKOFF_MS },

  actions: {
    countBreakdown: assign({ breakdowns: ({ context }) => context.breakdowns + 1 }),
    announceBreakdown: outbox(({ context }, { error = '' }: Signal<'PROMPTED'>) =>
      publish({ type: 'waiting', from: context.member, reason: wording.brokeDown(error), ms: 0 }),
    ),
    announceWait: outbox(({ context: { member, prompt } }) => {
      const reason = prompt.longest.fault?.message ?? '';
      return publish({ type: 'waiting', from: member, reason, ms: BACKOFF_MS });
    }),
    countWait: assign({ waitedMs: ({ context }) => context.waitedMs + BACKOFF_MS }),
    forgetTrouble: assign({ waitedMs: 0, breakdowns: 0 }),

    pauseRun: outbox(({ context: { prompt, model } }, reason: 'outage' | 'account') => {
      const { fault } = prompt.longest;
      return fault
        ? send(at.run, { type: 'PAUSE', reason, message: pausedFor(reason, fault, model) })
        : [];
    }),
    pauseForTheProgram: outbox(({ context }, { error = '' }: Signal<'PROMPTED'>) =>
      send(at.run, {
        type: 'PAUSE',
        reason: 'blocked',
        message: wording.cannotStart(context, error),
      }),
    ),
    reportFailure: outbox(({ context: { owner, prompt } }, { error = '' }: Signal<'PROMPTED'>) =>
      send(owner, { type: 'TURN_FAILED', reason: prompt.longest.fault?.message ?? error }),
    ),
  },
});
