import { assign, setup } from 'xstate';
import { CALL_ERRORS } from '../call/wording.ts';
import { at } from '../shared/addresses.ts';
import type { PauseReason } from '../shared/events.ts';
import { type Fault, tokensOf } from '../shared/model.ts';
import {
  as,
  type Directive,
  keep,
  outbox,
  publish,
  send,
  startOnce,
  take,
} from '../shared/outbox.ts';
import { byteLength } from '../shared/text.ts';
import type { Entry } from '../shared/transcript.ts';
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

type Args = { context: TurnContext; event: TurnEvent };

function faultIs(...kinds: Fault['kind'][]) {
  return ({ event }: Args) => kinds.includes(as(event, 'FAULTED').fault.kind);
}

/** Doubles with the time already waited, unless the provider names a time. */
function backoffOf({ context, event }: Args): number {
  const { fault } = as(event, 'FAULTED');
  const asked = 'retryAfterMs' in fault ? (fault.retryAfterMs ?? 0) : 0;
  return Math.max(asked, Math.min(context.waitedMs + FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS));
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
    callsTools: ({ event }) => as(event, 'REPLIED').calls.length > 0,
    modelPaused: ({ event }) => as(event, 'REPLIED').continues,

    wasCutByTheHost: faultIs('aborted'),
    isTemporary: faultIs('throttled', 'transient'),
    isOverflow: faultIs('overflow'),
    isInvalidRequest: faultIs('invalid'),
    isCutOff: faultIs('truncated'),
    isRefusal: faultIs('refused'),
    hasWorkedBefore: ({ context }) => context.tokens > 0,
    hasASetbackLeft: ({ context }) => context.setbacks < SETBACK_LIMIT,
    canWaitLonger: (args) => {
      const { heldMs, maxWaitMs } = args.event.facts;
      return Math.max(args.context.waitedMs, heldMs) + backoffOf(args) <= maxWaitMs;
    },

    isForAnOpenCall: ({ context, event }) => isOpen(context.batch, as(event, 'ANSWER').call),
    canStartACall: ({ context }) => startable(context.batch).length > 0,
    allAreAnswered: ({ context: { batch } }) => batch.queue.length + batch.open.length === 0,
    repeatsAFailingCall: ({ context }) => context.batch.failedInARow >= REPEAT_LIMIT,
  },

  delays: { backoff: ({ context }) => context.backoffMs },

  actions: {
    append: outbox(({ context, event }) =>
      record(context, { kind: 'text', text: as(event, 'TELL').text }),
    ),
    countBytes: assign({
      freshBytes: ({ context, event }) =>
        context.freshBytes + byteLength(as(event, 'TELL', 'ANSWER').text),
    }),
    restart: outbox(({ context, event }) =>
      record(context, { kind: 'restart', text: as(event, 'RESTART', 'COMPACTED').text }),
    ),
    resetLength: assign({
      tokens: 0,
      mustCompact: false,
      freshBytes: ({ event }) => byteLength(as(event, 'RESTART', 'COMPACTED').text),
    }),

    hold: assign({ reservation: ({ event }) => as(event, 'GRANTED').reservation }),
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

    storeReply: outbox(({ context, event }) => {
      const { content } = as(event, 'REPLIED');
      return content.length > 0 ? record(context, { kind: 'reply', content }) : [];
    }),
    takeReply: assign(({ context, event }) => {
      const { bill, calls } = as(event, 'REPLIED');
      return {
        tokens: Math.max(1, tokensOf(bill.usage)),
        freshBytes: 0,
        maxTokens: DEFAULT_MAX_TOKENS,
        setbacks: 0,
        backoffMs: 0,
        waitedMs: 0,
        batch: newBatch(calls, context.batch),
        justAsked: calls.some((call) => call.kind === 'request' && call.request.type === 'SEND'),
      };
    }),
    announceCompaction: outbox(({ context, event }) =>
      publish({
        type: 'compacted',
        from: context.member,
        summarised: as(event, 'COMPACTED').summarised,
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
    announceWait: outbox((args) => {
      const { fault } = as(args.event, 'FAULTED');
      const ms = backoffOf(args);
      const notice = publish({
        type: 'waiting',
        from: args.context.member,
        reason: fault.message,
        ms,
      });

      if (fault.kind !== 'throttled') return notice;
      return [notice, send(at.limiter, { type: 'THROTTLED', ms })];
    }),
    countWait: assign({
      backoffMs: backoffOf,
      waitedMs: (args) => args.context.waitedMs + backoffOf(args),
    }),
    forgetTrouble: assign({ waitedMs: 0, setbacks: 0, batch: NO_BATCH }),
    pauseRun: outbox(({ event }, reason: PauseReason) => {
      const message = wording.pausedFor(reason, as(event, 'FAULTED').fault);
      return send(at.run, { type: 'PAUSE', reason, message });
    }),

    startCalls: outbox(({ context }) => dispatch(context)),
    markStarted: assign(({ context }) => withStarted(context)),
    storeResult: outbox(({ context, event }) => {
      const { call, text, isError } = as(event, 'ANSWER');
      return record(context, { kind: 'result', call, text, isError });
    }),
    markAnswered: assign(({ context, event }) => withAnswer(context, as(event, 'ANSWER'))),
    noteWait: assign({
      batch: ({ context, event }) => ({ ...context.batch, waitingOn: as(event, 'WAIT').on }),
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

    reportEnd: outbox(({ context: { owner, justAsked }, event }) =>
      send(owner, { type: 'TURN_ENDED', text: as(event, 'REPLIED').text, justAsked }),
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
