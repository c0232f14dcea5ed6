import { setup } from 'xstate';
import { at } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { tokensOf } from '../shared/model.ts';
import {
  type Directive,
  keep,
  outbox,
  publish,
  record,
  send,
  startOnce,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { byteLength } from '../shared/text.ts';
import { NO_BATCH } from './batch.ts';
import { chargeTask, pay } from './billing.ts';
import { keepMessages, readMail } from './mail.ts';
import { DEFAULT_MAX_TOKENS } from './next-call.ts';
import { NO_LOOP, STOP_AT, WARN_AT, withProgress } from './progress.ts';
import { hasOutgrown, hasPaidForItself, withBill } from './resending.ts';
import type { NextCall, TurnContext, TurnEvent, TurnInput } from './types.ts';
import { countedAfter, NOTHING_COUNTED, promptOf } from './window.ts';
import * as wording from './wording.ts';

const COMPACT_AT = 0.8;
/** Providers scale an image down until it has fewer than this. */
const MOST_IMAGE_TOKENS = 5_000;

export function nextOf({ facts: { next } }: TurnEvent): NextCall {
  if (!next) throw new Error('No call was selected for this event.');
  return next;
}

function modelWork({ agent, profile }: TurnContext, event: TurnEvent) {
  const { model, maxTokens, effort, traits } = nextOf(event);
  const { showsThinking } = traits;
  return {
    agent,
    profile,
    model,
    maxTokens,
    ...(effort && { effort }),
    ...(showsThinking && { showsThinking }),
  };
}

export const turnSetup = setup({
  types: {
    input: {} as TurnInput,
    context: {} as TurnContext,
    events: {} as TurnEvent,
    emitted: {} as Directive,
  },

  guards: {
    windowIsFull: ({ context, event }) =>
      context.mustCompact ||
      (context.tokens > 0 && nextOf(event).prompt > nextOf(event).traits.window * COMPACT_AT),
    reachedTheUsersSize: ({ context, event }) =>
      hasOutgrown(context, nextOf(event), event.facts.compactAt ?? Infinity),
    historyCostsMoreThanASummary: ({ context, event }) =>
      event.facts.compactAt === undefined && hasPaidForItself(context, nextOf(event)),
    taskBudgetIsSpent: ({ event }) => (event.facts.taskBudgetLeft ?? Infinity) <= 0,
    callsTools: (_, { calls }: Signal<'REPLIED'>) => calls.length > 0,
    modelPaused: (_, { continues }: Signal<'REPLIED'>) => continues,

    startsToLoop: ({ context }) => context.repeats >= WARN_AT && !context.wasWarned,
    keepsLooping: ({ context }, reply: Signal<'REPLIED'>) =>
      withProgress(context, reply).repeats >= STOP_AT,
  },

  actions: {
    append: outbox(({ context }, { text }: Signal<'TELL'>) =>
      record(context, { kind: 'text', text }),
    ),
    countBytes: assign({
      freshBytes: ({ context }, told: Signal<'TELL' | 'ANSWER'>) => {
        const images = told.type === 'ANSWER' ? (told.images?.length ?? 0) : 0;
        return context.freshBytes + byteLength(told.text) + images * MOST_IMAGE_TOKENS;
      },
    }),
    noteNeed: assign({
      waits: ({ context: { waits, resending } }, { needed }: Signal<'TELL'>) =>
        needed === undefined
          ? waits
          : { ...waits, atStake: Math.min(waits.atStake, resending.first + needed) },
    }),
    restart: outbox(({ context }, { text, keepsUnanswered }: Signal<'RESTART'>) =>
      record(context, { kind: 'restart', text, ...(keepsUnanswered && { keepsUnanswered }) }),
    ),
    resetLength: assign(({ context }, { text, keepsUnanswered }: Signal<'RESTART'>) => ({
      tokens: 0,
      freshBytes: byteLength(text) + (keepsUnanswered ? context.freshBytes : 0),
      counted: NOTHING_COUNTED,
      whole: null,
      mustCompact: false,
    })),

    hold: assign(({ context, event }, { reservation }: Signal<'GRANTED'>) => {
      const { model, cacheLifetime: lifetime } = nextOf(event);
      // One model's counts say nothing of another's.
      const counted =
        model === context.model ? context.counted : { least: 0, written: context.tokens };
      const waits = { ...context.waits, sentAt: event.facts.now, lifetime };
      return { reservation, model, counted, waits };
    }),
    readMail: outbox(({ context, event }) => readMail(context.agent, event.facts.mail)),
    keepMessages: outbox(({ context, event: { facts } }) =>
      facts.heard ? keepMessages(context.agent, facts.mail, facts.heard) : [],
    ),
    countMail: assign(({ context, event: { facts } }) => ({
      freshBytes: facts.mail.reduce((sum, { text }) => sum + byteLength(text), context.freshBytes),
      hasWorked: context.hasWorked && facts.mail.length === 0,
      ...(facts.mail.some(({ isNews }) => isNews) && NO_LOOP),
    })),
    callModel: outbox(({ context, event }) =>
      startOnce({
        kind: 'model.call',
        ...modelWork(context, event),
        ...(context.whole && { isShortened: true }),
        ...(context.waits.lifetime === '1h' && { cacheLifetime: '1h' }),
      }),
    ),
    summarise: outbox(({ context, event }) => {
      const { prompt, traits, room } = nextOf(event);
      return startOnce({
        kind: 'model.summarise',
        ...modelWork(context, event),
        overflowed: context.mustCompact || prompt > traits.window,
        room,
        setbacks: context.setbacks,
      });
    }),
    abortCall: outbox(() => ({ type: 'abort' })),

    pay: outbox(({ context, event }) => pay(context, event)),
    chargeTask: outbox(({ context, event }) =>
      chargeTask(context, event).flatMap((charge) => [
        charge,
        send(at.turn(context.agent), { type: 'RECONSIDER' }),
      ]),
    ),
    release: assign({ reservation: null }),

    // A reply shows that the shortened conversation works, so only now does it replace the old one.
    storeReply: outbox(({ context }, { restart, content }: Signal<'REPLIED'>) => [
      ...(restart
        ? [
            record(context, { kind: 'restart', text: restart.text }),
            publish({ type: 'compacted', from: context.member, summarised: restart.summarised }),
          ]
        : []),
      ...(content.length > 0 ? [record(context, { kind: 'reply', content })] : []),
    ]),
    takeReply: assign(({ context, event }, reply: Signal<'REPLIED'>) => {
      const { bill, calls, promptBytes = 0 } = reply;
      // Where the server reports no usage, the whole conversation stays uncounted.
      const isCounted = promptOf(reply) > 0;

      return {
        ...withProgress(context, reply),
        ...withBill(context, reply, event.facts.traits),
        tokens: isCounted ? tokensOf(bill.usage) : 1,
        freshBytes: isCounted ? 0 : promptBytes,
        counted: countedAfter(context, reply),
        whole: null,
        // A lowered limit stays, and a raised one does not.
        maxTokens: Math.min(context.maxTokens, DEFAULT_MAX_TOKENS),
        setbacks: 0,
        backoffMs: 0,
        waitedMs: 0,
        isBlocked: false,
        batch: { ...NO_BATCH, waiting: calls.length },
        hasCalledTools: context.hasCalledTools || calls.length > 0,
        justAsked: calls.some((call) => call.kind === 'request' && call.request.type === 'SEND'),
      };
    }),

    keepSummary: outbox(({ context }, { summary, room }: Signal<'COMPACTED'>) =>
      keep('compaction', { summary, room }, context.agent),
    ),
    beginTrial: assign(({ context: { tokens, freshBytes } }, { bytes }: Signal<'COMPACTED'>) => ({
      whole: { tokens, freshBytes },
      tokens: 0,
      freshBytes: bytes,
      mustCompact: false,
    })),
    endTrial: assign(({ context: { whole, freshBytes } }) => ({
      // Mail that was read meanwhile is in both.
      ...(whole && { tokens: whole.tokens, freshBytes: whole.freshBytes + freshBytes }),
      whole: null,
      mustCompact: false,
    })),

    warnOfLoop: outbox(({ context }) =>
      record(context, { kind: 'text', text: wording.LOOP_WARNING }),
    ),
    markWarned: assign({
      wasWarned: true,
      freshBytes: ({ context }) => context.freshBytes + byteLength(wording.LOOP_WARNING),
    }),
    markLooped: assign({ repeats: STOP_AT }),
    forgetRepeats: assign(NO_LOOP),
    reportLoop: outbox(({ context: { owner, agent, member, profile } }) => [
      ...(agent === member && profile !== 'reviewer' ? [send(at.run, { type: 'LOOPED' })] : []),
      send(owner, { type: 'TURN_FAILED', reason: wording.LOOPED }),
    ]),

    reportEnd: outbox(
      ({ context: { owner, justAsked, hasCalledTools } }, { text }: Signal<'REPLIED'>) =>
        send(owner, { type: 'TURN_ENDED', text, justAsked, hasCalledTools }),
    ),
    reportSpentBudget: outbox(({ context }) =>
      send(context.owner, { type: 'TURN_FAILED', reason: wording.TASK_BUDGET_SPENT }),
    ),
    reportStop: outbox(({ context }) => send(context.owner, { type: 'TURN_STOPPED' })),
  },
});
