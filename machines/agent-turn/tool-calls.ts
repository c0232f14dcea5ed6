import { CALL_ERRORS } from '../call/wording.ts';
import { assign } from '../shared/assign.ts';
import { outbox, record, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { answerTheProgram, changesItsPlace, dispatch, holderOf, repeatOf } from './dispatch.ts';
import { faultSetup } from './faults.ts';
import { tell, withCall, withPrompt } from './setup.ts';
import * as wording from './wording.ts';

/** How the turn serves an agent program's team tools and requests for permission. */

export const toolCallSetup = faultSetup.extend({
  guards: {
    changesItsPlace: (_, { call }: Signal<'CALL_TOOL'>) => changesItsPlace(call),
    isForAnOpenCall: ({ context }, { call }: Signal<'ANSWER'>) =>
      context.prompt.open.some(({ id }) => id === call),
    isForTheDeferredRequest: ({ context }, { call }: Signal<'ANSWER'>) =>
      context.deferred?.id === call,
    hasADeferredRequest: ({ context }) => context.deferred !== null,
  },

  actions: {
    showCall: outbox(({ context }, { reply }: Signal<'CALL_TOOL'>) =>
      reply ? record(context, { kind: 'reply', content: reply }) : [],
    ),
    countRepeat: assign(({ context }, { call, reply }: Signal<'CALL_TOOL'>) =>
      reply ? withPrompt(context, { last: withCall(context.prompt, repeatOf(call)) }) : {},
    ),
    dispatch: outbox((step, { call }: Signal<'CALL_TOOL'>) => dispatch(step, call)),
    markOpen: assign((step, { call, reply }: Signal<'CALL_TOOL'>) => {
      const { context } = step;
      const open = { id: call.id, to: holderOf(step, call), isShown: reply !== undefined };
      const justAsked = call.kind === 'request' && call.request.type === 'SEND';

      return {
        hasCalledTools: true,
        ...withPrompt(context, { open: [...context.prompt.open, open], justAsked }),
      };
    }),
    passOnAnswer: outbox(({ context }, answer: Signal<'ANSWER'>) =>
      context.prompt.open
        .filter(({ id }) => id === answer.call)
        .flatMap((call) => answerTheProgram(context, call, answer)),
    ),
    // The protocol lets a permission be refused, but has no place for the reason.
    tellWhyRefused: outbox((step, { call, text, isError }: Signal<'ANSWER'>) => {
      const wasOnlyAsked = step.context.prompt.open.some((one) => one.id === call && !one.isShown);
      const why = wording.refused(text);
      return isError && wasOnlyAsked && !step.event.facts.unheard.includes(why)
        ? tell(step, why)
        : [];
    }),
    markAnswered: assign(({ context }, { call }: Signal<'ANSWER'>) =>
      withPrompt(context, { open: context.prompt.open.filter(({ id }) => id !== call) }),
    ),
    cancelCalls: outbox(({ context, event }) => [
      ...[...event.facts.meteredCalls, ...context.prompt.open.map(({ to }) => to)].map((holder) =>
        send(holder, { type: 'CANCEL' }),
      ),
      ...context.prompt.open.flatMap((call) =>
        answerTheProgram(context, call, { text: CALL_ERRORS.interrupted, isError: true }),
      ),
    ]),
    forgetCalls: assign(({ context }) => withPrompt(context, { open: [] })),

    defer: assign({
      deferred: (_, { call }: Signal<'CALL_TOOL'>) => (changesItsPlace(call) ? call : null),
      hasCalledTools: true,
    }),
    askToEndTheTurn: outbox(({ context }) => {
      const { deferred } = context;
      if (!deferred) return [];

      const output = { text: wording.deferred(deferred), isError: false };
      return answerTheProgram(context, { id: deferred.id, isShown: true }, output);
    }),
    makeRequest: outbox((step) =>
      step.context.deferred ? dispatch(step, step.context.deferred) : [],
    ),
    tellResult: outbox((step, { text }: Signal<'ANSWER'>) =>
      step.context.deferred ? tell(step, wording.resultOf(step.context.deferred, text)) : [],
    ),
    noteWait: assign({ waitingOn: (_, { on }: Signal<'WAIT'>) => on }),
    passOnMailNotice: outbox(({ context: { waitingOn } }) =>
      waitingOn ? send(waitingOn, { type: 'MAIL_WAITING' }) : [],
    ),
    cancelRequest: outbox(({ context: { deferred } }) =>
      deferred ? send(deferred.to, { type: 'CANCEL' }) : [],
    ),
    forgetRequest: assign({ deferred: null, waitingOn: null }),
  },
});
