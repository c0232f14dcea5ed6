import { and, not } from 'xstate';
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
          { guard: not('callerIsInCharge'), actions: { type: 'refuse', params: 'caller' } },
          { guard: not('fitsTheTaskCap'), actions: { type: 'refuse', params: 'cap' } },
          { guard: not('graphIsSound'), actions: { type: 'refuse', params: 'flaw' } },
          { guard: not('checksArePermitted'), actions: { type: 'refuse', params: 'checks' } },
          { actions: 'createAll' },
        ],
        UPDATE_TASK: [
          { guard: and(['callerIsInCharge', 'graphIsSound']), actions: 'passToTask' },
          { guard: 'callerIsInCharge', actions: { type: 'refuse', params: 'flaw' } },
          { actions: { type: 'refuse', params: 'caller' } },
        ],
        SETTLED: [
          { guard: 'aTaskFitsAnIdleTeammate', actions: 'offer' },
          { guard: 'someoneIsLooking', actions: 'sayThereIsNoWork' },
        ],
      },
    },
  },
});
