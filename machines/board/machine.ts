import { and, not, withEvent } from '../shared/with-event.ts';
import { boardSetup } from './setup.ts';

export const boardMachine = boardSetup.createMachine({
  id: 'board',
  description: 'Keeps the task graph sound, and offers ready tasks with no model call.',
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
          { guard: and(['callerIsInCharge', 'graphIsSound']), actions: withEvent('passToTask') },
          { guard: withEvent('callerIsInCharge'), actions: withEvent('refuse', 'flaw') },
          { actions: withEvent('refuse', 'caller') },
        ],
        SETTLED: [
          { guard: 'aTaskFitsAnIdleTeammate', actions: 'offer' },
          { guard: 'someoneIsLooking', actions: 'sayThereIsNoWork' },
        ],
      },
    },
  },
});
