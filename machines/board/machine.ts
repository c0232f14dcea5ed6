import { and, not, withEvent } from '../shared/with-event.ts';
import { boardSetup } from './setup.ts';

export const boardMachine = boardSetup.createMachine({
  id: 'board',
  description:
    'Keeps the task graph sound, offers ready tasks with no model call, and orders those that conflict.',
  initial: 'open',

  states: {
    open: {
      description: 'Only the Lead changes the graph. The longest chain of work is offered first.',
      on: {
        CREATE_TASKS: [
          { guard: not('callerIsInCharge'), actions: withEvent('refuse', 'caller') },
          { guard: not('fitsTheTaskCap'), actions: withEvent('refuse', 'cap') },
          { guard: not('graphIsSound'), actions: withEvent('refuse', 'flaw') },
          { guard: not('checksArePermitted'), actions: withEvent('refuse', 'checks') },
          { actions: withEvent('createAll') },
        ],
        UPDATE_TASK: [
          {
            description: 'A grant or a replacement can be named whatever state the task is in.',
            guard: and(['callerIsInCharge', 'graphIsSound', 'onlyAddsTerms']),
            actions: [withEvent('keepTerms'), withEvent('confirm')],
          },
          {
            guard: and(['callerIsInCharge', 'graphIsSound']),
            actions: [withEvent('keepTerms'), withEvent('passToTask')],
          },
          { guard: withEvent('callerIsInCharge'), actions: withEvent('refuse', 'flaw') },
          { actions: withEvent('refuse', 'caller') },
        ],
        UNDO_TASK: [
          { guard: not('isTheUser'), actions: withEvent('refuse', 'undo') },
          { guard: not('graphIsSound'), actions: withEvent('refuse', 'flaw') },
          { actions: [withEvent('undo'), withEvent('confirm')] },
        ],
        SETTLED: [
          {
            description: 'The answer may have to come from one who waits for it.',
            guard: 'aResolverAwaitsAReply',
            actions: 'endPrecedence',
          },
          {
            description: 'Work on a file with a conflict goes one task at a time.',
            guard: 'aTaskHasAnotherAhead',
            actions: 'defer',
          },
          { guard: 'aWaitIsOver', actions: 'letProceed' },
          { guard: 'aTaskFitsAnIdleTeammate', actions: 'offer' },
          { guard: 'someoneIsLooking', actions: 'sayThereIsNoWork' },
        ],
      },
    },
  },
});
