import { and, not, withEvent } from '../shared/with-event.ts';
import { leadSetup } from './setup.ts';

export const leadMachine = leadSetup.createMachine({
  id: 'lead',
  description: 'The Lead calls the model only when something needs it.',
  context: { failed: false, wasAsked: false },
  initial: 'IDLE',

  on: {
    MAIL: [
      { guard: withEvent('isOnlyANotice'), actions: withEvent('putInInbox', 'never') },
      {
        guard: withEvent('needsTheLead'),
        actions: [withEvent('putInInbox', 'now'), withEvent('keepUsersWords')],
      },
      { actions: withEvent('putInInbox', 'later') },
    ],
    READ_MAIL: { guard: not('isAModel'), actions: withEvent('handOverMail') },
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
        TURN_ENDED: [
          {
            description: 'Words alone may be an answer, or a plan that was never carried out.',
            guard: and(['onlyTalked', 'nobodyWatches', not('wasAskedBefore')]),
            actions: [withEvent('speak'), 'askIfThatIsAll', 'markAsked', 'wake'],
          },
          { target: 'IDLE', actions: ['markSound', withEvent('speak')] },
        ],
        TURN_FAILED: { target: 'IDLE', actions: ['markFailed', withEvent('reportFailure')] },
        END_TURN: {
          guard: withEvent('isTheUser'),
          actions: ['stopTurn', withEvent('acknowledge')],
        },
        TURN_STOPPED: 'IDLE',
      },
    },

    SHUTDOWN: {
      description: 'The run is closing. A message that comes now is kept as a dead letter.',
      entry: 'stopTurn',
      on: {
        MAIL: { actions: withEvent('keepAsDeadLetter') },
        DISMISS: { description: 'Already stopped.' },
        REOPEN: 'IDLE',
      },
    },
  },
});
