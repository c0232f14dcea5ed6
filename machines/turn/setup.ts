import { assign, setup } from 'xstate';
import { CALL_ERRORS } from '../call/wording.ts';
import { at } from '../shared/addresses.ts';
import type { PauseReason } from '../shared/events.ts';
import { type Fault, tokensOf } from '../shared/model.ts';
import { type Directive, keep, outbox, publish, send, startOnce, take } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { byteLength } from '../shared/text.ts';
import type { Entry } from '../shared/transcript.ts';
import type { Chosen } from '../shared/with-event.ts';
import {
  dispatch,
  isOpen,
  NO_BATCH,
  newBatch,
  startable,
  withAnswer,
  withStarted,
} from './batch.ts';
import { chargeTask, pay } from './billing.ts';
import type { TurnContext, TurnEvent, TurnInput } from './types.ts';
import * as wording from './wording.ts';

export const DEFAULT_MAX_TOKENS = 32_000;
const RAISED_MAX_TOKENS = 64_000;
const COMPACT_AT = 0.8;
const SETBACK_LIMIT = 3;
const REPEAT_LIMIT = 5;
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

function record({ agent }: TurnContext, entry: Entry): Directive {
  return { type: 'record', agent, entry };
}

function modelWork({ agent, profile, model, maxTokens }: TurnContext) {
  return { agent, profile, model, maxTokens };
}

function notRun(context: TurnContext, calls: { id: string }[], text: string): Directive[] {
  return calls.map(({ id }) => record(context, { kind: 'result', call: id, text, isError: true }));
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
      (context.tokens > 0 &&
        context.tokens + context.freshBytes / 3 > event.facts.traits.window * COMPACT_AT),
    taskBudgetIsSpent: ({ event }) => (event.facts.taskBudgetLeft ?? Infinity) <= 0,
    callsTools: (_, { calls }: Signal<'REPLIED'>) => calls.length > 0,
    modelPaused: (_, { continues }: Signal<'REPLIED'>) => continues,

    wasCutByTheHost: faultIs('aborted'),
    isTemporary: faultIs('throttled', 'transient'),
    isOverflow: faultIs('overflow'),
    isInvalidRequest: faultIs('invalid'),
    isCutOff: faultIs('truncated'),
    isRefusal: faultIs('refused'),
    hasWorkedBefore: ({ context }) => context.tokens > 0,
    hasASetbackLeft: ({ context }) => context.setbacks < SETBACK_LIMIT,
    canWaitLonger: ({ context, event }, { fault }: Signal<'FAULTED'>) => {
      const { heldMs, maxWaitMs } = event.facts;
      return Math.max(context.waitedMs, heldMs) + backoffOf(context, fault) <= maxWaitMs;
    },

    isForAnOpenCall: ({ context }, { call }: Signal<'ANSWER'>) => isOpen(context.batch, call),
    canStartACall: ({ context }) => startable(context.batch).length > 0,
    allAreAnswered: ({ context: { batch } }) => batch.queue.length + batch.open.length === 0,
    repeatsAFailingCall: ({ context }) => context.batch.failedInARow >= REPEAT_LIMIT,
  },

  delays: { backoff: ({ context }) => context.backoffMs },

  actions: {
    append: outbox(({ context }, { text }: Signal<'TELL'>) =>
      record(context, { kind: 'text', text }),
    ),
    countBytes: assign({
      freshBytes: ({ context }, { text }: Signal<'TELL' | 'ANSWER'>) =>
        context.freshBytes + byteLength(text),
    }),
    restart: outbox(({ context }, { text }: Signal<'RESTART' | 'COMPACTED'>) =>
      record(context, { kind: 'restart', text }),
    ),
    resetLength: assign({
      tokens: 0,
      mustCompact: false,
      freshBytes: (_, { text }: Signal<'RESTART' | 'COMPACTED'>) => byteLength(text),
    }),

    hold: assign({ reservation: (_, { reservation }: Signal<'GRANTED'>) => reservation }),
    // A letter leaves the inbox in the very record that puts it in the history.
    readMail: outbox(({ context, event: { facts } }) => {
      const letters = facts.mail.map(({ letter }) => letter);
      const isChatter = !context.hasWorked && facts.mail.some(({ isTalk }) => isTalk);

      return [
        ...take(context.agent, letters),
        ...facts.mail.flatMap(({ letter, text, isCut }) => [
          record(context, { kind: 'mail', id: letter.id, text }),
          ...(isCut ? [keep('letter', letter, letter.id)] : []),
        ]),
        ...(isChatter ? [send(at.run, { type: 'CHATTER' })] : []),
      ];
    }),
    countMail: assign(({ context, event: { facts } }) => ({
      freshBytes: facts.mail.reduce((sum, { text }) => sum + byteLength(text), context.freshBytes),
      hasWorked: context.hasWorked && !facts.mail.some(({ isTalk }) => isTalk),
    })),
    callModel: outbox(({ context }) => startOnce({ kind: 'model.call', ...modelWork(context) })),
    summarise: outbox(({ context }) =>
      startOnce({
        kind: 'model.summarise',
        ...modelWork(context),
        member: context.member,
        overflowed: context.mustCompact,
      }),
    ),
    abortCall: outbox(() => ({ type: 'abort' })),

    pay: outbox(({ context, event }) => pay(context, event)),
    chargeTask: outbox(({ context, event }) => chargeTask(context, event)),
    release: assign({ reservation: null }),

    storeReply: outbox(({ context }, { content }: Signal<'REPLIED'>) =>
      content.length > 0 ? record(context, { kind: 'reply', content }) : [],
    ),
    takeReply: assign(({ context }, { bill, calls }: Signal<'REPLIED'>) => ({
      tokens: Math.max(1, tokensOf(bill.usage)),
      freshBytes: 0,
      maxTokens: DEFAULT_MAX_TOKENS,
      setbacks: 0,
      backoffMs: 0,
      waitedMs: 0,
      batch: newBatch(calls, context.batch),
      hasCalledTools: context.hasCalledTools || calls.length > 0,
      justAsked: calls.some((call) => call.kind === 'request' && call.request.type === 'SEND'),
    })),
    announceCompaction: outbox(({ context }, { summarised }: Signal<'COMPACTED'>) =>
      publish({
        type: 'compacted',
        from: context.member,
        summarised,
      }),
    ),

    countSetback: assign({ setbacks: ({ context }) => context.setbacks + 1 }),
    planCompaction: assign({ mustCompact: true }),
    allowLongerReply: assign({
      maxTokens: ({ event }) => Math.min(RAISED_MAX_TOKENS, event.facts.traits.maxOutput),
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
      return [notice, send(at.limiter, { type: 'THROTTLED', ms })];
    }),
    countWait: assign(({ context }, { fault }: Signal<'FAULTED'>) => {
      const backoffMs = backoffOf(context, fault);
      return { backoffMs, waitedMs: context.waitedMs + backoffMs };
    }),
    forgetTrouble: assign({ waitedMs: 0, setbacks: 0, batch: NO_BATCH }),
    pauseRun: outbox((_, { event, choice: reason }: Chosen<Signal<'FAULTED'>, PauseReason>) => {
      const message = wording.pausedFor(reason, event.fault);
      return send(at.run, { type: 'PAUSE', reason, message });
    }),

    startCalls: outbox(({ context }) => dispatch(context)),
    markStarted: assign(({ context }) => withStarted(context)),
    storeResult: outbox(({ context }, { call, text, isError }: Signal<'ANSWER'>) =>
      record(context, { kind: 'result', call, text, isError }),
    ),
    markAnswered: assign(({ context }, answer: Signal<'ANSWER'>) => withAnswer(context, answer)),
    noteWait: assign({
      batch: ({ context }, { on }: Signal<'WAIT'>) => ({ ...context.batch, waitingOn: on }),
    }),
    passOnMailNotice: outbox(({ context: { batch } }) =>
      batch.waitingOn ? send(batch.waitingOn, { type: 'MAIL_WAITING' }) : [],
    ),
    cancelCalls: outbox(({ context }) => {
      const { open, queue, waitingOn } = context.batch;

      // A proposal is sent to the team, but it is its approval that holds it.
      const holders = [...open.map(({ to }) => to), ...(waitingOn ? [waitingOn] : [])];
      return [
        ...holders.map((holder) => send(holder, { type: 'CANCEL' })),
        ...notRun(context, queue, CALL_ERRORS.notRun),
      ];
    }),
    dropQueue: assign({ batch: ({ context }) => ({ ...context.batch, queue: [] }) }),
    answerOpenCalls: outbox(({ context }) =>
      notRun(context, context.batch.open, CALL_ERRORS.interrupted),
    ),

    reportEnd: outbox(
      ({ context: { owner, justAsked, hasCalledTools } }, { text }: Signal<'REPLIED'>) =>
        send(owner, { type: 'TURN_ENDED', text, justAsked, hasCalledTools }),
    ),
    reportFailure: outbox(({ context, event }) =>
      send(context.owner, {
        type: 'TURN_FAILED',
        reason: event.type === 'FAULTED' ? event.fault.message : wording.REPEATED_FAILURE,
      }),
    ),
    reportSpentBudget: outbox(({ context }) =>
      send(context.owner, { type: 'TURN_FAILED', reason: wording.TASK_BUDGET_SPENT }),
    ),
    reportStop: outbox(({ context }) => send(context.owner, { type: 'TURN_STOPPED' })),
  },
});
