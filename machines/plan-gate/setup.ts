import { assertEvent, setup } from 'xstate';
import { at, LEAD, RUNTIME, USER } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { answer, type Directive, keep, mail, outbox, publish, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { planRequestId } from './select.ts';
import type { PlanGateContext, PlanGateEvent, PlanGateInput } from './types.ts';
import * as wording from './wording.ts';

const REMINDERS = 2;

/** For the entry actions of `pending` and its states, which only a submission leads to. */
function submissionOf(event: PlanGateEvent): Signal<'SUBMIT_PLAN'> {
  assertEvent(event, 'SUBMIT_PLAN');
  return event;
}

export const planGateSetup = setup({
  types: {
    input: {} as PlanGateInput,
    context: {} as PlanGateContext,
    events: {} as PlanGateEvent,
    emitted: {} as Directive,
  },

  guards: {
    isFromTheOwner: ({ context }, { caller }: Signal<'SUBMIT_PLAN'>) =>
      caller.agent === context.owner,
    isFromTheReviewer: ({ context }, { caller }: Signal<'DECIDE'>) =>
      [context.reviewer, USER].includes(caller.agent),
    theUserReviews: ({ context }) => context.reviewer === USER,
    approves: (_, { approve }: Signal<'DECIDE'>) => approve,
    hasAReminderLeft: ({ context }) => context.reminders < REMINDERS,
    ownerIsAddressed: ({ event }) => event.facts.ownerIsAddressed,
  },

  actions: {
    notify: outbox(({ context: { owner, task } }) =>
      mail(owner, { type: 'message', from: RUNTIME, task, content: wording.PLAN_NOW_REQUIRED }),
    ),

    takeSubmission: assign({
      submissions: ({ context }) => context.submissions + 1,
      reminders: 0,
      waiter: ({ event }) => submissionOf(event).caller,
    }),
    keepPlan: outbox(({ context: { task }, event }) => {
      const { plan, caller } = submissionOf(event);
      return [
        keep('plan', plan, task),
        send(caller.replyTo, { type: 'WAIT', on: at.planGate(task) }),
      ];
    }),
    askUser: outbox(({ context, event }) =>
      publish({
        type: 'approval_requested',
        from: context.owner,
        task: context.task,
        approval: planRequestId(context),
        kind: 'plan',
        plan: submissionOf(event).plan,
      }),
    ),
    askLead: outbox(({ context, event }) =>
      mail(LEAD, {
        type: 'plan_approval_request',
        from: context.owner,
        task: context.task,
        request: planRequestId(context),
        content: submissionOf(event).plan,
      }),
    ),

    deliverDecision: outbox(({ context }, { approve, feedback, caller }: Signal<'DECIDE'>) => {
      const { owner, task, waiter } = context;
      const request = planRequestId(context);
      const review = wording.review(approve, feedback);

      return [
        answer(caller, { recorded: true }),
        publish({
          type: 'approval_decided',
          from: owner,
          task,
          approval: request,
          kind: 'plan',
          decision: approve ? 'granted' : 'denied',
          by: caller.agent,
        }),
        waiter
          ? answer(waiter, review)
          : mail(owner, {
              type: 'plan_approval_response',
              from: caller.agent,
              task,
              request,
              content: JSON.stringify(review),
            }),
      ];
    }),
    endWait: outbox(({ context: { waiter } }) =>
      waiter ? answer(waiter, wording.STILL_PENDING) : [],
    ),
    forgetWaiter: assign({ waiter: null }),

    countReminder: assign({ reminders: ({ context }) => context.reminders + 1 }),
    remindLead: outbox(({ context }) =>
      mail(LEAD, {
        type: 'plan_approval_request',
        from: RUNTIME,
        task: context.task,
        request: planRequestId(context),
        content: wording.reviewReminder(context.owner),
      }),
    ),
    failTask: outbox(({ context }) =>
      send(at.task(context.task), { type: 'ABANDON', reason: wording.NEVER_REVIEWED }),
    ),
  },
});
