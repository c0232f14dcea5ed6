import { at, LEAD } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import type { Fault } from '../shared/model.ts';
import { keep, outbox, publish, record, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { byteLength } from '../shared/text.ts';
import type { Chosen } from '../shared/with-event.ts';
import { NO_BATCH } from './batch.ts';
import { LONGEST_REPLY } from './next-call.ts';
import { nextOf, turnSetup } from './setup.ts';
import type { TurnContext } from './types.ts';
import { isUndercounted, lowerLimits, promptOf } from './window.ts';
import * as wording from './wording.ts';

/** What a turn does about a model call that fails: wait, ask for less, pause the run or give up. */

const SETBACK_LIMIT = 3;
/** Fewer than for other setbacks, since each costs a whole reply. */
const CUT_LIMIT = 2;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

function faultIs(...kinds: Fault['kind'][]) {
  return (_: unknown, { fault }: Signal<'FAULTED'>) => kinds.includes(fault.kind);
}

/** Doubles with the time already waited, unless the provider names a time. */
function backoffOf({ waitedMs }: TurnContext, fault: Fault): number {
  const asked = 'retryAfterMs' in fault ? (fault.retryAfterMs ?? 0) : 0;
  return Math.max(asked, Math.min(waitedMs + FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS));
}

/** A call that stayed silent was a wait too. */
function waitOf(turn: TurnContext, fault: Fault): number {
  return backoffOf(turn, fault) + ('silentMs' in fault ? (fault.silentMs ?? 0) : 0);
}

export const faultSetup = turnSetup.extend({
  guards: {
    wasCutByTheHost: faultIs('aborted'),
    isTemporary: faultIs('throttled', 'transient'),
    isOverflow: faultIs('overflow'),
    isInvalidRequest: faultIs('invalid'),
    isCutOff: faultIs('truncated'),
    isRefusal: faultIs('refused'),

    promptWasCut: ({ context }, reply: Signal<'REPLIED'>) => isUndercounted(context, reply),
    windowIsInDoubt: ({ event }) => !event.facts.traits.isClaude,
    showsLowerLimits: ({ event }, { fault }: Signal<'FAULTED'>) =>
      (fault.kind === 'overflow' && event.facts.wasOutdated) ||
      Object.keys(lowerLimits(fault, nextOf(event), event.facts.wasOutdated)).length > 0,
    isTheLead: ({ context }) => context.agent === LEAD,
    hasAHistory: ({ context }) => context.tokens > 0,
    // An earlier reply proves it, whatever the estimate.
    instructionsFit: ({ context, event }) =>
      (context.whole ?? context).tokens > 0 ||
      nextOf(event).fixedPrompt < nextOf(event).traits.window,
    hasASetbackLeft: ({ context }) => context.setbacks < SETBACK_LIMIT,
    mayTryALongerReply: ({ context }) => context.setbacks < CUT_LIMIT,
    canWaitLonger: ({ context, event }, { fault }: Signal<'FAULTED'>) => {
      const { heldMs, maxWaitMs } = event.facts;
      return Math.max(context.waitedMs, heldMs) + waitOf(context, fault) <= maxWaitMs;
    },
  },

  delays: { backoff: ({ context }) => context.backoffMs },

  actions: {
    countSetback: assign({ setbacks: ({ context }) => context.setbacks + 1 }),
    planCompaction: assign({ mustCompact: true }),
    learnLimits: outbox(({ context, event }, { fault }: Signal<'FAULTED'>) =>
      keep(
        'limits',
        { ...event.facts.learnt, ...lowerLimits(fault, nextOf(event), event.facts.wasOutdated) },
        context.model,
      ),
    ),
    forgetLimits: outbox(({ context, event }) =>
      event.facts.learnt ? keep('limits', {}, context.model) : [],
    ),
    allowLongerReply: assign({
      maxTokens: LONGEST_REPLY,
      freshBytes: ({ context }) => context.freshBytes + byteLength(wording.REPLY_WAS_CUT),
    }),
    askForSmallerSteps: outbox(({ context }) =>
      record(context, { kind: 'text', text: wording.REPLY_WAS_CUT }),
    ),

    announceWait: outbox(({ context }, { fault }: Signal<'FAULTED'>) => {
      const ms = backoffOf(context, fault);
      const notice = publish({
        type: 'waiting',
        from: context.member,
        reason: fault.message,
        ms,
      });

      if (fault.kind !== 'throttled') return notice;
      return [notice, send(at.limiter, { type: 'THROTTLED', ms, model: context.model })];
    }),
    countWait: assign(({ context }, { fault }: Signal<'FAULTED'>) => ({
      backoffMs: backoffOf(context, fault),
      waitedMs: context.waitedMs + waitOf(context, fault),
    })),
    forgetTrouble: assign({ waitedMs: 0, setbacks: 0, batch: NO_BATCH }),

    markBlocked: assign({ isBlocked: true }),
    pauseRun: outbox(
      ({ context }, { event, choice }: Chosen<Signal<'FAULTED'>, wording.Trouble>) => {
        const message = wording.pausedFor(choice, event.fault, context.model);
        return send(at.run, { type: 'PAUSE', reason: choice, message });
      },
    ),
    pauseForWindow: outbox(({ context }, reply: Signal<'REPLIED'>) => {
      const message = wording.promptWasCut(context.model, promptOf(reply));
      return send(at.run, { type: 'PAUSE', reason: 'window', message });
    }),
    reportFailure: outbox(({ context }, { fault }: Signal<'FAULTED'>) =>
      send(context.owner, { type: 'TURN_FAILED', reason: fault.message }),
    ),
  },
});
