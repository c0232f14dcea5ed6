import { and, not } from 'xstate';
import { leadSetup } from './setup.ts';

export const leadMachine = leadSetup.createMachine({
  id: 'lead',
  description: 'The Lead calls the model only when something needs it.',
  context: { failed: false },
  initial: 'IDLE',

  on: {
    MAIL: [
      { guard: 'isOnlyANotice', actions: { type: 'putInInbox', params: 'never' } },
      { guard: 'needsTheLead', actions: { type: 'putInInbox', params: 'now' } },
      { actions: { type: 'putInInbox', params: 'later' } },
    ],
    READ_MAIL: { guard: not('isAModel'), actions: 'handOverMail' },
    DISMISS: '.SHUTDOWN',
  },

  states: {
    IDLE: {
      description: 'Mail piles up at no cost, and is read in one turn.',
      on: {
        OPEN: { guard: and(['isAModel', 'hasAGoal']), target: 'WORK', actions: 'tellGoal' },
        SETTLED: [
          { guard: and(['isAModel', 'hasUrgentMail']), target: 'WORK' },
          { guard: and(['isAModel', 'leftAPlanUnreviewed']), actions: 'remindOfPlans' },
          { guard: and(['isAModel', 'hasUnreadMail', 'noTeammateCanMove']), target: 'WORK' },
        ],
      },
    },

    WORK: {
      description: 'The Lead studies, plans, reviews or answers.',
      entry: 'wake',
      on: {
        TURN_ENDED: { target: 'IDLE', actions: ['markSound', 'speak'] },
        TURN_FAILED: { target: 'IDLE', actions: ['markFailed', 'reportFailure'] },
        END_TURN: { guard: 'isTheUser', actions: ['stopTurn', 'acknowledge'] },
        TURN_STOPPED: 'IDLE',
      },
    },

    SHUTDOWN: {
      description: 'The run is closing. A message that comes now is kept as a dead letter.',
      entry: 'stopTurn',
      on: {
        MAIL: { actions: 'keepAsDeadLetter' },
        DISMISS: { description: 'Already stopped.' },
      },
    },
  },
});
