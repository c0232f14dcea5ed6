import { and, assign, setup } from 'xstate';
import type { PlanGateFacts } from './facts/plan-gate.ts';
import { at, LEAD, RUNTIME, USER } from './vocabulary/addresses.ts';
import type { Caller } from './vocabulary/calls.ts';
import {
  answer,
  as,
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  send,
} from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';
import * as wording from './wording/plan.ts';

const REMINDERS = 2;

export interface PlanGateInput {
  task: string;
  attempt: number;
  owner: string;
  reviewer: 'lead' | 'user';
}

export interface PlanGateContext extends PlanGateInput {
  submissions: number;
  reminders: number;
  /** The `submit_plan` call, while it still waits for the decision. */
  waiter: Caller | null;
}

export type PlanGateEvent = Delivered<
  | 'OPEN'
  | 'REQUIRE'
  | 'SUBMIT_PLAN'
  | 'DECIDE'
  | 'OVERLOOKED'
  | 'MAIL_WAITING'
  | 'CANCEL'
  | 'CLOSE',
  PlanGateFacts
>;

/** Each submission has its own id, so a review of an earlier one opens nothing. */
export function planRequestId({ task, attempt, submissions }: PlanGateContext): string {
  return `req_plan-${task}-${attempt}-${submissions}`;
}

export const planGateMachine = setup({
  types: {
    input: {} as PlanGateInput,
    context: {} as PlanGateContext,
    events: {} as PlanGateEvent,
    emitted: {} as Directive,
  },

  guards: {
    isFromTheOwner: ({ context, event }) => as(event, 'SUBMIT_PLAN').caller.agent === context.owner,
    isFromTheReviewer: ({ context, event }) =>
      [context.reviewer, USER].includes(as(event, 'DECIDE').caller.agent),
    approves: ({ event }) => as(event, 'DECIDE').approve,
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
      waiter: ({ event }) => as(event, 'SUBMIT_PLAN').caller,
    }),
    askReviewer: outbox(({ context, event }) => {
      const { plan, caller } = as(event, 'SUBMIT_PLAN');
      const { owner: from, task } = context;
      const request = planRequestId(context);

      return [
        keep('plan', plan, task),
        send(caller.replyTo, { type: 'WAIT', on: at.planGate(task) }),
        context.reviewer === USER
          ? publish({
              type: 'approval_requested',
              from,
              task,
              approval: request,
              kind: 'plan',
              plan,
            })
          : mail(LEAD, { type: 'plan_approval_request', from, task, request, content: plan }),
      ];
    }),

    deliverDecision: outbox(({ context, event }) => {
      const { approve, feedback, caller } = as(event, 'DECIDE');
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
}).createMachine({
  id: 'plan-gate',
  description: 'Holds every side effect of one attempt at one task until its plan is approved.',
  context: ({ input }) => ({ ...input, submissions: 0, reminders: 0, waiter: null }),
  initial: 'not_required',

  on: { CLOSE: '.closed' },

  states: {
    not_required: {
      description: 'Nobody asked for a plan.',
      tags: 'open',
      on: {
        OPEN: 'required',
        REQUIRE: { target: 'required', actions: 'notify' },
        SUBMIT_PLAN: { guard: 'isFromTheOwner', target: 'pending' },
      },
    },

    required: {
      description: 'Only reading works until a plan is approved.',
      on: { SUBMIT_PLAN: { guard: 'isFromTheOwner', target: 'pending' } },
    },

    pending: {
      description: 'Only a decision that names this request opens the gate. Time never does.',
      entry: ['takeSubmission', 'askReviewer'],
      on: {
        DECIDE: [
          {
            guard: and(['isFromTheReviewer', 'approves']),
            target: 'approved',
            actions: ['deliverDecision', 'forgetWaiter'],
          },
          {
            guard: 'isFromTheReviewer',
            target: 'rejected',
            actions: ['deliverDecision', 'forgetWaiter'],
          },
        ],
        MAIL_WAITING: { guard: 'ownerIsAddressed', actions: ['endWait', 'forgetWaiter'] },
        CANCEL: { actions: ['endWait', 'forgetWaiter'] },
        OVERLOOKED: [
          { guard: 'hasAReminderLeft', actions: ['countReminder', 'remindLead'] },
          { actions: 'failTask' },
        ],
      },
    },

    approved: {
      description: 'Side effects are let through, for this task and attempt only.',
      tags: 'open',
      on: {
        REQUIRE: { target: 'required', actions: 'notify' },
        SUBMIT_PLAN: { guard: 'isFromTheOwner', target: 'pending' },
      },
    },

    rejected: {
      description: 'The gate stays shut until a new plan is approved.',
      on: { SUBMIT_PLAN: { guard: 'isFromTheOwner', target: 'pending' } },
    },

    closed: { description: 'The attempt is over, and its approval with it.', type: 'final' },
  },
});
