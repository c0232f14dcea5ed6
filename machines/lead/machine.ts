import { and, not, withEvent } from '../shared/with-event.ts';
import { leadSetup } from './setup.ts';

export const leadMachine = leadSetup.createMachine({
  id: 'lead',
  description:
    'The Lead plans and steers the team. It calls its model only when it has the goal or mail to read.',
  context: { failed: false, wasAsked: false },
  initial: 'IDLE',

  on: {
    MAIL: [
      { guard: withEvent('isOnlyANotice'), actions: withEvent('putInInbox', 'never') },
      {
        guard: and(['hasGivenUp', 'isFromTheUser']),
        actions: [withEvent('putInInbox', 'now'), withEvent('keepUsersWords'), 'takeUpAgain'],
      },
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
      description: 'The Lead makes no model call. It will read all waiting mail in one turn.',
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
            description:
              'The Lead has called no tool, so it is asked once whether that was its whole answer.',
            guard: and(['onlyTalked', 'nobodyWatches', not('wasAskedBefore')]),
            actions: [withEvent('speak'), 'askIfThatIsAll', 'markAsked', 'wake'],
          },
          { target: 'IDLE', actions: ['markSound', withEvent('speak')] },
        ],
        TURN_FAILED: { target: 'IDLE', actions: ['markFailed', withEvent('reportFailure')] },
        END_TURN: [
          { guard: withEvent('isTheUser'), actions: ['stopTurn', withEvent('acknowledge')] },
          {
            guard: and(['isTheLead', 'hasAResultToRead']),
            actions: withEvent('pointToResults'),
          },
          {
            description: 'The goal cannot be met, so the run will not end as done.',
            guard: and(['isTheLead', 'givesUp']),
            actions: [withEvent('letWait'), 'stopTurn', 'markSound', 'markGivenUp'],
          },
          {
            description: 'The Lead waits without the model call that would only have said so.',
            guard: withEvent('isTheLead'),
            actions: [withEvent('letWait'), 'stopTurn', 'markSound'],
          },
        ],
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
