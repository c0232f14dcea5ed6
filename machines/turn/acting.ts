import { CALL_ERRORS } from '../call/wording.ts';
import { assign } from '../shared/assign.ts';
import { type Directive, forget, keep, outbox, record, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { callsOf, dispatch, isOpen, queueOf, withAnswer, withStarted } from './batch.ts';
import { faultSetup } from './faults.ts';
import type { TurnContext } from './types.ts';

/** How a turn works through the tool calls of one reply. */

function notRun(context: TurnContext, calls: { id: string }[], text: string): Directive[] {
  return calls.map(({ id }) => record(context, { kind: 'result', call: id, text, isError: true }));
}

export const actingSetup = faultSetup.extend({
  guards: {
    isForAnOpenCall: ({ context }, { call }: Signal<'ANSWER'>) => isOpen(context.batch, call),
    canStartACall: ({ context: { batch } }) => batch.waiting > 0 && batch.open.length === 0,
    allAreAnswered: ({ context: { batch } }) => batch.waiting + batch.open.length === 0,
  },

  actions: {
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
  },
});
