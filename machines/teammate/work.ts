import { and, not, or, withEvent } from '../shared/with-event.ts';
import { teammateSetup } from './setup.ts';

/** The WORK state. A teammate that is asked to stop goes on as it was, in a twin of its state. */

const state = teammateSetup.createStateConfig;

const talking = state({
  description: 'Answers mail with no task, and so with no workspace.',
  tags: 'moving',
});

const withItsHistory = {
  target: 'working',
  actions: ['beginTask', { type: 'noteHistory', params: 'kept' }, 'forgetAsker'],
} as const;

const preparing = state({
  description: 'Owns a task whose worktree is being made ready.',
  tags: 'moving',
  on: { LEASED: withItsHistory },
});

const working = state({
  description:
    "The teammate's turn runs. If it ends without finishing the task, the teammate is reminded twice.",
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
});

const listening = state({
  description:
    'Waits for a reply or a plan review, with no model call. It is woken if nobody is left to answer.',
  tags: 'listening',
  on: { MAIL_WAITING: { target: 'working', actions: 'wake' } },
});

const halting = state({
  description: 'The task is over or taken away, so the turn is stopped.',
  tags: 'moving',
  on: { TURN_STOPPED: 'releasing', TASK_ENDED: { actions: 'dropTask' } },
});

const releasing = state({
  description: 'Waits until the work is saved and the task has released its owner.',
  tags: 'moving',
  on: { TASK_ENDED: { actions: 'dropTask' } },
});

const { on: untilTheTaskEnds } = state({
  on: {
    LEASE_REVOKED: {
      target: '.halting',
      actions: [withEvent('explainRevocation'), 'stopTurn', 'forgetAsker'],
    },
    TASK_ENDED: { target: '.halting', actions: ['dropTask', 'stopTurn', 'forgetAsker'] },
  },
});

function whenAsked<const Twin extends string>(twin: Twin) {
  return {
    guard: withEvent('callerIsInCharge'),
    target: `asked_to_stop.${twin}`,
    actions: [withEvent('openShutdown'), 'noteShutdown', 'deliverShutdown'],
  } as const;
}

const askedToStop = state({
  description: 'Takes no new task. It may finish the one in hand, agree, or refuse the Lead.',
  initial: 'working',
  on: {
    ...untilTheTaskEnds,
    REQUEST_SHUTDOWN: {
      guard: withEvent('callerIsInCharge'),
      actions: withEvent('repeatShutdown'),
    },
    SHUTDOWN_REJECTED: { target: 'working', actions: 'forgetShutdown' },
  },
  states: {
    talking: {
      ...talking,
      on: {
        SHUTDOWN_REJECTED: { target: '#teammate.WORK.talking', actions: 'forgetShutdown' },
        TURN_ENDED: { target: '#teammate.IDLE.consenting', actions: withEvent('forwardProse') },
        TURN_FAILED: {
          target: '#teammate.IDLE.consenting',
          actions: [withEvent('startOver'), withEvent('reportFailure')],
        },
      },
    },
    preparing,
    working,
    listening: { ...listening, description: "Waits for a reply, or for the shutdown's deadline." },
    halting,
    releasing: {
      ...releasing,
      always: { guard: not('ownsATask'), target: '#teammate.IDLE.consenting' },
    },
  },
});

export const work = state({
  description: 'Works on a task, or answers mail.',
  tags: 'present',
  initial: 'talking',
  on: untilTheTaskEnds,
  states: {
    talking: {
      ...talking,
      on: {
        CLAIM_TASK: { actions: [withEvent('rememberAsker'), withEvent('claim')] },
        ASSIGNED: { target: 'preparing', actions: withEvent('takeTask') },
        ANSWER: { actions: [withEvent('passOnRefusal'), 'forgetAsker'] },
        TURN_ENDED: { target: '#teammate.IDLE', actions: withEvent('forwardProse') },
        TURN_FAILED: {
          target: '#teammate.IDLE',
          actions: [withEvent('startOver'), withEvent('reportFailure')],
        },
        REQUEST_SHUTDOWN: whenAsked('talking'),
      },
    },
    preparing: {
      ...preparing,
      on: {
        LEASED: [
          {
            description:
              'The conversation starts afresh from a short list of earlier tasks and mail, which needs no model call.',
            guard: and([not('claimedItInATurn'), 'historyCostsMoreThanReadingAgain']),
            target: 'working',
            actions: ['beginAfresh', { type: 'noteHistory', params: 'dropped' }],
          },
          withItsHistory,
        ],
        REQUEST_SHUTDOWN: whenAsked('preparing'),
      },
    },
    working: { ...working, on: { ...working.on, REQUEST_SHUTDOWN: whenAsked('working') } },
    listening: {
      ...listening,
      on: {
        ...listening.on,
        NUDGE: [
          {
            guard: 'hasAReminderLeft',
            target: 'working',
            actions: ['countReminder', 'remind', 'wake'],
          },
          { target: 'working', actions: 'abandonTask' },
        ],
        REQUEST_SHUTDOWN: whenAsked('listening'),
      },
    },
    halting: { ...halting, on: { ...halting.on, REQUEST_SHUTDOWN: whenAsked('halting') } },
    releasing: {
      ...releasing,
      always: { guard: not('ownsATask'), target: '#teammate.IDLE' },
      on: { ...releasing.on, REQUEST_SHUTDOWN: whenAsked('releasing') },
    },
    asked_to_stop: askedToStop,
  },
});
