import { setup } from 'xstate';
import { CALL_ERRORS } from '../call/wording.ts';
import { at, LEAD } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { type Fault, tokensOf } from '../shared/model.ts';
import {
  type Directive,
  forget,
  keep,
  outbox,
  publish,
  send,
  startOnce,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { byteLength } from '../shared/text.ts';
import type { Entry } from '../shared/transcript.ts';
import type { Chosen } from '../shared/with-event.ts';
import { callsOf, dispatch, isOpen, NO_BATCH, queueOf, withAnswer, withStarted } from './batch.ts';
import { chargeTask, pay } from './billing.ts';
import { keepMessages, readMail } from './mail.ts';
import { DEFAULT_MAX_TOKENS, LONGEST_REPLY } from './next-call.ts';
import { NO_LOOP, STOP_AT, WARN_AT, withProgress } from './progress.ts';
import { hasOutgrown, hasPaidForItself, withBill } from './resending.ts';
import type { NextCall, TurnContext, TurnEvent, TurnInput } from './types.ts';
import { countedAfter, isUndercounted, lowerLimits, NOTHING_COUNTED, promptOf } from './window.ts';
import * as wording from './wording.ts';

const COMPACT_AT = 0.8;
const SETBACK_LIMIT = 3;
/** Fewer than for other setbacks, since each costs a whole reply. */
const CUT_LIMIT = 2;
/** Providers scale an image down until it has fewer than this. */
const MOST_IMAGE_TOKENS = 5_000;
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

/** A call that stayed silent was a wait too. */
function waitOf(turn: TurnContext, fault: Fault): number {
  return backoffOf(turn, fault) + ('silentMs' in fault ? (fault.silentMs ?? 0) : 0);
}

function nextOf({ facts: { next } }: TurnEvent): NextCall {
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
      (context.tokens > 0 && nextOf(event).prompt > nextOf(event).traits.window * COMPACT_AT),
    reachedTheUsersSize: ({ context, event }) =>
      hasOutgrown(context, nextOf(event), event.facts.compactAt ?? Infinity),
    historyCostsMoreThanASummary: ({ context, event }) =>
      event.facts.compactAt === undefined && hasPaidForItself(context, nextOf(event)),
    promptWasCut: ({ context }, reply: Signal<'REPLIED'>) => isUndercounted(context, reply),
    windowIsInDoubt: ({ event }) => !event.facts.traits.isClaude,
    taskBudgetIsSpent: ({ event }) => (event.facts.taskBudgetLeft ?? Infinity) <= 0,
    callsTools: (_, { calls }: Signal<'REPLIED'>) => calls.length > 0,
    modelPaused: (_, { continues }: Signal<'REPLIED'>) => continues,

    wasCutByTheHost: faultIs('aborted'),
    isTemporary: faultIs('throttled', 'transient'),
    isOverflow: faultIs('overflow'),
    isInvalidRequest: faultIs('invalid'),
    isCutOff: faultIs('truncated'),
    isRefusal: faultIs('refused'),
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

    startsToLoop: ({ context }) => context.repeats >= WARN_AT && !context.wasWarned,
    keepsLooping: ({ context }, reply: Signal<'REPLIED'>) =>
      withProgress(context, reply).repeats >= STOP_AT,

    isForAnOpenCall: ({ context }, { call }: Signal<'ANSWER'>) => isOpen(context.batch, call),
    canStartACall: ({ context: { batch } }) => batch.waiting > 0 && batch.open.length === 0,
    allAreAnswered: ({ context: { batch } }) => batch.waiting + batch.open.length === 0,
  },

  delays: { backoff: ({ context }) => context.backoffMs },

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

    keepCalls: outbox(({ context, event }) =>
      context.batch.waiting > 1 ? keep('calls', callsOf(event), context.agent) : [],
    ),
    forgetCalls: outbox(({ context }) => forget('calls', context.agent)),
    startCalls: outbox(({ context, event }) => dispatch(context, event)),
    markStarted: assign(({ context, event }) => withStarted(context, event)),
    storeResult: outbox(({ context }, { call, text, isError, images }: Signal<'ANSWER'>) =>
      record(context, { kind: 'result', call, text, isError, ...(images && { images }) }),
    ),
    markAnswered: assign(({ context }, answer: Signal<'ANSWER'>) => withAnswer(context, answer)),
    noteWait: assign({
      batch: ({ context }, { on }: Signal<'WAIT'>) => ({ ...context.batch, waitingOn: on }),
    }),
    passOnMailNotice: outbox(({ context: { batch } }) =>
      batch.waitingOn ? send(batch.waitingOn, { type: 'MAIL_WAITING' }) : [],
    ),
    cancelCalls: outbox(({ context, event }) => {
      const { open, waitingOn } = context.batch;

      // A proposal is sent to the team, but it is its approval that holds it.
      const holders = [...open.map(({ to }) => to), ...(waitingOn ? [waitingOn] : [])];
      return [
        ...holders.map((holder) => send(holder, { type: 'CANCEL' })),
        ...notRun(context, queueOf(context.batch, callsOf(event)), CALL_ERRORS.notRun),
      ];
    }),
    dropQueue: assign({ batch: ({ context }) => ({ ...context.batch, waiting: 0 }) }),
    answerOpenCalls: outbox(({ context }) =>
      notRun(context, context.batch.open, CALL_ERRORS.interrupted),
    ),

    reportEnd: outbox(
      ({ context: { owner, justAsked, hasCalledTools } }, { text }: Signal<'REPLIED'>) =>
        send(owner, { type: 'TURN_ENDED', text, justAsked, hasCalledTools }),
    ),
    reportFailure: outbox(({ context }, { fault }: Signal<'FAULTED'>) =>
      send(context.owner, { type: 'TURN_FAILED', reason: fault.message }),
    ),
    reportSpentBudget: outbox(({ context }) =>
      send(context.owner, { type: 'TURN_FAILED', reason: wording.TASK_BUDGET_SPENT }),
    ),
    reportStop: outbox(({ context }) => send(context.owner, { type: 'TURN_STOPPED' })),
  },
});
