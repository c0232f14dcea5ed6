import { and, withEvent } from '../shared/with-event.ts';
import { planGateSetup } from './setup.ts';

export const planGateMachine = planGateSetup.createMachine({
  id: 'plan-gate',
  description:
    'Holds back the writes and commands of one attempt at a task, until its plan is approved.',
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
        SUBMIT_PLAN: { guard: withEvent('isFromTheOwner'), target: 'pending' },
      },
    },

    required: {
      description: 'Only reading works until a plan is approved.',
      on: { SUBMIT_PLAN: { guard: withEvent('isFromTheOwner'), target: 'pending' } },
    },

    pending: {
      description:
        'The plan waits for a decision that names its request. It is never approved by a timeout.',
      entry: ['takeSubmission', 'keepPlan'],
      initial: 'submitted',
      on: {
        DECIDE: [
          {
            guard: and(['isFromTheReviewer', 'approves']),
            target: 'approved',
            actions: [withEvent('deliverDecision'), 'forgetWaiter'],
          },
          {
            guard: withEvent('isFromTheReviewer'),
            target: 'rejected',
            actions: [withEvent('deliverDecision'), 'forgetWaiter'],
          },
        ],
        MAIL_WAITING: { guard: 'ownerIsAddressed', actions: ['endWait', 'forgetWaiter'] },
        CANCEL: { actions: ['endWait', 'forgetWaiter'] },
      },
      states: {
        submitted: {
          description: 'The plan goes to its reviewer.',
          always: [{ guard: 'theUserReviews', target: 'with_user' }, { target: 'with_lead' }],
        },
        with_user: {
          description: 'The run waits for a person, or pauses if there is none.',
          tags: ['moving', 'asking'],
          entry: 'askUser',
        },
        with_lead: {
          description: 'A Lead that goes idle without deciding is reminded twice.',
          tags: 'unreviewed',
          entry: 'askLead',
          on: {
            OVERLOOKED: [
              { guard: 'hasAReminderLeft', actions: ['countReminder', 'remindLead'] },
              { actions: 'failTask' },
            ],
          },
        },
      },
    },

    approved: {
      description: 'Side effects are let through, for this task and attempt only.',
      tags: 'open',
      on: {
        REQUIRE: { target: 'required', actions: 'notify' },
        SUBMIT_PLAN: { guard: withEvent('isFromTheOwner'), target: 'pending' },
      },
    },

    rejected: {
      description: 'The gate stays shut until a new plan is approved.',
      on: { SUBMIT_PLAN: { guard: withEvent('isFromTheOwner'), target: 'pending' } },
    },

    closed: { description: 'The attempt has ended, and any approval ends with it.', type: 'final' },
  },
});
