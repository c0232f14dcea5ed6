import { and, not, or } from 'xstate';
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
      { guard: 'isQuiet', actions: { type: 'putInInbox', params: 'later' } },
      { actions: { type: 'putInInbox', params: 'now' } },
    ],
    REQUEST_PLAN: [
      { guard: and(['callerIsInCharge', 'hasAPlanGate']), actions: 'requirePlanNow' },
      { guard: 'callerIsInCharge', actions: ['requirePlanNext', 'confirmPlanNext'] },
    ],
    REQUEST_SHUTDOWN: [
      { guard: and(['callerIsInCharge', 'isAskedToStop']), actions: 'repeatShutdown' },
      { guard: 'callerIsInCharge', actions: ['openShutdown', 'noteShutdown', 'deliverShutdown'] },
    ],
    SHUTDOWN_REJECTED: { actions: 'forgetShutdown' },
    DISMISS: { target: '.SHUTDOWN', actions: 'noteDismissal' },
  },

  states: {
    joining: {
      description: 'Approved, but not on the team until its first claim, if any, has been granted.',
      on: {
        JOIN: [
          { guard: 'hasAFirstTask', actions: ['rememberAsker', 'keepBrief', 'claim'] },
          {
            target: 'IDLE',
            actions: ['rememberAsker', 'keepBrief', 'join', 'tellBrief', 'forgetAsker'],
          },
        ],
        ASSIGNED: {
          target: 'WORK.preparing',
          actions: ['takeTask', 'join', 'tellBrief', 'forgetAsker'],
        },
        ANSWER: { target: 'withdrawn', actions: 'passOnRefusal' },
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
          actions: ['openShutdown', 'noteShutdown'],
        },
        OFFER: { actions: 'claim' },
        ASSIGNED: { target: 'WORK.preparing', actions: 'takeTask' },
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
        LEASE_REVOKED: { target: '.halting', actions: 'explainRevocation' },
        TASK_ENDED: { target: '.halting', actions: 'dropTask' },
      },
      states: {
        talking: {
          description: 'Answers mail with no task, and so with no workspace.',
          tags: 'moving',
          on: {
            CLAIM_TASK: { guard: 'mayTakeWork', actions: ['rememberAsker', 'claim'] },
            ASSIGNED: { target: 'preparing', actions: 'takeTask' },
            ANSWER: { actions: ['passOnRefusal', 'forgetAsker'] },
            TURN_ENDED: { target: '#teammate.IDLE', actions: 'forwardProse' },
            TURN_FAILED: { target: '#teammate.IDLE', actions: ['startOver', 'reportFailure'] },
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
            TURN_FAILED: { actions: ['startOver', 'abandonTask'] },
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
        MAIL: { actions: 'keepAsDeadLetter' },
        REQUEST_PLAN: { actions: 'refuseAsStopped' },
        REQUEST_SHUTDOWN: { actions: 'refuseAsStopped' },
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
