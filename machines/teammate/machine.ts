import { and, not, withEvent } from '../shared/with-event.ts';
import { NO_HISTORY } from './history.ts';
import { teammateSetup } from './setup.ts';
import { work } from './work.ts';

export const teammateMachine = teammateSetup.createMachine({
  id: 'teammate',
  description: 'A persistent member of the team. It calls the model only to work or to answer.',
  context: ({ input }) => ({
    ...input,
    task: null,
    history: NO_HISTORY,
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
    DISMISS: { target: '.SHUTDOWN', actions: withEvent('noteDismissal') },
  },

  states: {
    joining: {
      description:
        'The teammate is approved. If it was given a first task, it joins only once that claim succeeds.',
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
      description:
        'The teammate has no task and makes no model call. A request to stop comes first, then mail, then new work.',
      tags: 'present',
      initial: 'looking',
      on: {
        REQUEST_SHUTDOWN: {
          guard: withEvent('callerIsInCharge'),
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
          always: { guard: 'hasUrgentMail', target: '#teammate.WORK.talking', actions: 'wake' },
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
          description:
            'An idle teammate has no work to lose, so the runtime agrees to the shutdown for it.',
          entry: 'consent',
          on: {
            REQUEST_SHUTDOWN: {
              guard: withEvent('callerIsInCharge'),
              actions: withEvent('repeatShutdown'),
            },
          },
        },
      },
    },

    WORK: work,

    SHUTDOWN: {
      description: 'The teammate stops for good, with no model call.',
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
        stopped: {
          description: 'The teammate has stopped. Its unread messages become dead letters.',
          entry: 'signOff',
        },
      },
    },
  },
});
