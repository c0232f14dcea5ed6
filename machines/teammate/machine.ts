import { and, not, or, withEvent } from '../shared/with-event.ts';
import { teammateSetup } from './setup.ts';

export const teammateMachine = teammateSetup.createMachine({
  id: 'teammate',
  description: 'A persistent member of the team. It calls the model only to work or to answer.',
  context: ({ input }) => ({
    ...input,
    task: null,
    reminders: 0,
    asker: null,
    planNext: false,
    shutdown: { requests: 0, pending: null, outcome: null },
  }),
  initial: 'joining',

  on: {
    MAIL: [
      { guard: withEvent('isQuiet'), actions: withEvent('putInInbox', 'later') },
      { actions: withEvent('putInInbox', 'now') },
    ],
    REQUEST_PLAN: [
      { guard: and(['callerIsInCharge', 'hasAPlanGate']), actions: withEvent('requirePlanNow') },
      {
        guard: withEvent('callerIsInCharge'),
        actions: ['requirePlanNext', withEvent('confirmPlanNext')],
      },
    ],
    REQUEST_SHUTDOWN: [
      { guard: and(['callerIsInCharge', 'isAskedToStop']), actions: withEvent('repeatShutdown') },
      {
        guard: withEvent('callerIsInCharge'),
        actions: [withEvent('openShutdown'), 'noteShutdown', 'deliverShutdown'],
      },
    ],
    SHUTDOWN_REJECTED: { actions: 'forgetShutdown' },
    DISMISS: { target: '.SHUTDOWN', actions: withEvent('noteDismissal') },
  },

  states: {
    joining: {
      description: 'Approved, but not on the team until its first claim, if any, has been granted.',
      on: {
        JOIN: [
          {
            guard: withEvent('hasAFirstTask'),
            actions: [withEvent('rememberAsker'), withEvent('keepBrief'), withEvent('claim')],
          },
          {
            target: 'IDLE',
            actions: [
              withEvent('rememberAsker'),
              withEvent('keepBrief'),
              'join',
              'tellBrief',
              'forgetAsker',
            ],
          },
        ],
        ASSIGNED: {
          target: 'WORK.preparing',
          actions: [withEvent('takeTask'), 'join', 'tellBrief', 'forgetAsker'],
        },
        ANSWER: { target: 'withdrawn', actions: withEvent('passOnRefusal') },
      },
    },

    withdrawn: { description: 'The first claim failed, so no teammate exists.', type: 'final' },

    IDLE: {
      description: 'No task and no model call. Control mail comes first, then mail, then work.',
      tags: 'present',
      initial: 'looking',
      on: {
        REQUEST_SHUTDOWN: {
          guard: and(['callerIsInCharge', not('isAskedToStop')]),
          target: '.consenting',
          actions: [withEvent('openShutdown'), 'noteShutdown'],
        },
        OFFER: { actions: withEvent('claim') },
        ASSIGNED: { target: 'WORK.preparing', actions: withEvent('takeTask') },
      },
      states: {
        looking: {
          description: 'The board offers a ready task, or says that there is none.',
          tags: 'looking',
          always: [
            { guard: 'isAskedToStop', target: 'consenting' },
            { guard: 'hasUrgentMail', target: '#teammate.WORK.talking', actions: 'wake' },
          ],
          on: {
            MAIL_WAITING: { target: '#teammate.WORK.talking', actions: 'wake' },
            NO_WORK: { target: 'resting', actions: 'reportIdle' },
          },
        },
        resting: {
          description: 'Waits for mail or an offer.',
          tags: 'resting',
          on: { MAIL_WAITING: 'looking' },
        },
        consenting: {
          description: 'An idle teammate has nothing to lose, so the runtime approves for it.',
          entry: 'consent',
        },
      },
    },

    WORK: {
      description: 'Works on a task, or answers mail.',
      tags: 'present',
      initial: 'talking',
      on: {
        LEASE_REVOKED: { target: '.halting', actions: withEvent('explainRevocation') },
        TASK_ENDED: { target: '.halting', actions: 'dropTask' },
      },
      states: {
        talking: {
          description: 'Answers mail with no task, and so with no workspace.',
          tags: 'moving',
          on: {
            CLAIM_TASK: {
              guard: 'mayTakeWork',
              actions: [withEvent('rememberAsker'), withEvent('claim')],
            },
            ASSIGNED: { target: 'preparing', actions: withEvent('takeTask') },
            ANSWER: { actions: [withEvent('passOnRefusal'), 'forgetAsker'] },
            TURN_ENDED: { target: '#teammate.IDLE', actions: withEvent('forwardProse') },
            TURN_FAILED: {
              target: '#teammate.IDLE',
              actions: [withEvent('startOver'), withEvent('reportFailure')],
            },
          },
        },
        preparing: {
          description: 'Owns a task whose worktree is being made ready.',
          tags: 'moving',
          on: { LEASED: { target: 'working', actions: ['beginTask', 'forgetAsker'] } },
        },
        working: {
          description: 'The turn runs. Prose alone does not finish a task.',
          tags: 'moving',
          on: {
            TURN_ENDED: [
              { guard: 'hasUrgentMail', actions: 'wake' },
              { guard: or(['planIsUnderReview', 'justAskedSomeone']), target: 'listening' },
              { guard: 'hasAReminderLeft', actions: ['countReminder', 'remind', 'wake'] },
              { actions: 'abandonTask' },
            ],
            TURN_FAILED: { actions: [withEvent('startOver'), 'abandonTask'] },
          },
        },
        listening: {
          description: 'Waits at no cost for an answer, or until nobody is left to give one.',
          tags: 'listening',
          on: {
            MAIL_WAITING: { target: 'working', actions: 'wake' },
            NUDGE: [
              {
                guard: 'hasAReminderLeft',
                target: 'working',
                actions: ['countReminder', 'remind', 'wake'],
              },
              { target: 'working', actions: 'abandonTask' },
            ],
          },
        },
        halting: {
          description: 'The task is over or taken away, so the turn is stopped.',
          tags: 'moving',
          entry: ['stopTurn', 'forgetAsker'],
          on: { TURN_STOPPED: 'releasing', TASK_ENDED: { actions: 'dropTask' } },
        },
        releasing: {
          description: 'Waits until the work is saved and the task has let go.',
          tags: 'moving',
          always: { guard: not('ownsATask'), target: '#teammate.IDLE' },
          on: { TASK_ENDED: { actions: 'dropTask' } },
        },
      },
    },

    SHUTDOWN: {
      description: 'Stops for good. None of this needs the model.',
      initial: 'halting',
      entry: ['stopTurn', 'leaveTask'],
      on: {
        TASK_ENDED: { actions: 'dropTask' },
        MAIL: { actions: withEvent('keepAsDeadLetter') },
        REQUEST_PLAN: { actions: withEvent('refuseAsStopped') },
        REQUEST_SHUTDOWN: { actions: withEvent('refuseAsStopped') },
      },
      states: {
        halting: {
          description: 'The running call or command is cut short.',
          tags: ['present', 'moving'],
          on: { TURN_STOPPED: 'releasing' },
        },
        releasing: {
          description: 'The work is saved and the task goes back to the board.',
          tags: ['present', 'moving'],
          always: { guard: not('ownsATask'), target: 'stopped' },
        },
        stopped: { description: 'Gone. Unread messages become dead letters.', entry: 'signOff' },
      },
    },
  },
});
