import { and, not, withEvent } from '../shared/with-event.ts';
import { boardSetup } from './setup.ts';

export const boardMachine = boardSetup.createMachine({
  id: 'board',
  description:
    'Checks changes to the task graph, offers ready tasks to idle teammates, and orders tasks that conflict.',
  initial: 'open',

  states: {
    open: {
      description:
        'Only the Lead and the user change the graph. The task with the longest chain of work behind it is offered first.',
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
            description: 'may_change and replaced_by can be set whatever state the task is in.',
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
            description:
              'A teammate that resolves a conflict waits for a reply, perhaps from one who waits for it. So the others stop waiting.',
            guard: 'aResolverAwaitsAReply',
            actions: 'endPrecedence',
          },
          {
            description: 'Only one task at a time may resolve or merge a file that has a conflict.',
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
