import { and, not, or, withEvent } from '../shared/with-event.ts';
import { NO_PROMPT } from './setup.ts';
import { toolCallSetup } from './tool-calls.ts';

const toQueued = {
  target: '#agent-turn.queued',
  actions: ['tellWhatIsUnknown', 'forgetRequest'],
} as const;

const toStopped = {
  target: '#agent-turn.resting',
  actions: ['forgetRequest', 'forgetTrouble', 'reportStop'],
} as const;

const afterALoop = {
  target: '#agent-turn.resting',
  actions: ['forgetRequest', 'forgetTrouble', 'reportLoop'],
} as const;

export const agentTurnMachine = toolCallSetup.createMachine({
  id: 'agent-turn',
  description:
    "The turn of a teammate that is another maker's agent program. The program runs only while it has a prompt.",
  context: ({ input }) => ({
    ...input,
    session: null,
    prompt: NO_PROMPT,
    deferred: null,
    waitingOn: null,
    prompts: 0,
    breakdowns: 0,
    waitedMs: 0,
    hasWorked: false,
    hasCalledTools: false,
  }),
  initial: 'resting',

  on: {
    TELL: { actions: withEvent('append') },
    STOP: { ...toStopped, target: '.resting' },
  },

  states: {
    resting: {
      description: 'No process runs. Any text for the program is kept for its next prompt.',
      entry: 'forgetRepeats',
      on: {
        WAKE: 'queued',
        RESTART: { actions: [withEvent('restart'), 'forgetSession'] },
      },
    },

    queued: {
      description: 'Waits until the run is running. Unread mail is added as the prompt starts.',
      tags: 'watching',
      on: {
        SETTLED: [
          {
            guard: 'taskBudgetIsSpent',
            target: 'resting',
            actions: ['forgetTrouble', 'reportSpentBudget'],
          },
          { guard: and(['runIsGoing', 'turnsAreUsedUp']), actions: 'pauseAtCap' },
          { guard: 'runIsGoing', target: 'prompting' },
        ],
      },
    },

    prompting: {
      description:
        'The program runs in the sandbox. Its worktree is read-only unless it holds a task and its plan gate is open.',
      initial: 'working',
      entry: ['startProgram', 'notePrompt'],
      exit: 'showUnknownOutcomes',
      on: {
        HEARD: { actions: ['dropHeardTexts', withEvent('noteSession')] },
        REPORTED: { actions: [withEvent('show'), withEvent('noteReport')] },
        STOP: { target: '.stopping', actions: 'endProgram' },
      },
      states: {
        working: {
          description: "The program's model calls, team tools and permission requests are served.",
          tags: 'watching',
          exit: ['cancelCalls', 'forgetCalls'],
          on: {
            CALL_MODEL: [
              {
                description:
                  'It has made its request, so no model call is spent on a closing remark.',
                guard: and(['hasADeferredRequest', 'isItsLongestCall', 'itsToolsEndedWell']),
                target: 'finishing',
              },
              { guard: 'taskBudgetIsSpent', target: 'cutting' },
              { actions: [withEvent('meter'), 'forgetFailure'] },
            ],
            CALL_ENDED: {
              guard: withEvent('isItsLongestCall'),
              actions: withEvent('noteLongestCall'),
            },
            CALL_REFUSED: 'cutting',
            CALL_TOOL: [
              {
                guard: withEvent('changesItsPlace'),
                actions: [
                  withEvent('showCall'),
                  withEvent('countRepeat'),
                  withEvent('defer'),
                  'askToEndTheTurn',
                ],
              },
              {
                actions: [
                  withEvent('showCall'),
                  withEvent('countRepeat'),
                  withEvent('dispatch'),
                  withEvent('markOpen'),
                ],
              },
            ],
            ANSWER: {
              guard: withEvent('isForAnOpenCall'),
              actions: [
                withEvent('passOnAnswer'),
                withEvent('tellWhyRefused'),
                withEvent('markAnswered'),
              ],
            },
            INTERRUPT: 'cutting',
            SETTLED: [
              { guard: 'lostTheRightToWrite', target: 'cutting' },
              { guard: 'keepsLooping', target: 'looping' },
            ],
            LOST: toQueued,
            PROMPTED: [
              {
                guard: and(['hasADeferredRequest', not('aToolWasRunning')]),
                target: '#agent-turn.requesting',
              },
              {
                description: 'Some programs report a failed call as a normal end of turn.',
                guard: and(['modelWasUnavailable', 'canWaitLonger']),
                target: '#agent-turn.backing_off',
                actions: ['announceWait', 'countWait', ...toQueued.actions],
              },
              {
                guard: 'modelWasUnavailable',
                target: '#agent-turn.queued',
                actions: [
                  { type: 'pauseRun', params: 'outage' },
                  'forgetTrouble',
                  ...toQueued.actions,
                ],
              },
              {
                guard: 'providerTurnedItAway',
                target: '#agent-turn.queued',
                actions: [{ type: 'pauseRun', params: 'account' }, ...toQueued.actions],
              },
              {
                guard: and(['brokeDown', or(['modelCannotGoOn', not('mayBreakDownAgain')])]),
                target: '#agent-turn.resting',
                actions: ['forgetRequest', 'forgetTrouble', withEvent('reportFailure')],
              },
              {
                guard: and(['brokeDown', 'heardThePrompt']),
                target: '#agent-turn.queued',
                actions: [withEvent('announceBreakdown'), 'countBreakdown', ...toQueued.actions],
              },
              {
                description: 'A program that cannot start is not the fault of any task.',
                guard: withEvent('brokeDown'),
                target: '#agent-turn.queued',
                actions: withEvent('pauseForTheProgram'),
              },
              { guard: 'hasADeferredRequest', target: '#agent-turn.requesting' },
              { target: '#agent-turn.resting', actions: ['forgetTrouble', withEvent('reportEnd')] },
            ],
          },
        },
        finishing: {
          description: 'The program is being ended, so that its deferred request can be made.',
          entry: 'endProgram',
          on: {
            INTERRUPT: { description: 'Its request may no longer hold.', target: 'cutting' },
            PROMPTED: '#agent-turn.requesting',
            LOST: '#agent-turn.requesting',
          },
        },
        cutting: {
          description:
            'The prompt is being cancelled, and will be given again. Its result is ignored.',
          entry: 'endProgram',
          on: { PROMPTED: toQueued, LOST: toQueued },
        },
        looping: {
          description: 'The program keeps making the same call, so it is being ended.',
          entry: 'endProgram',
          on: { PROMPTED: afterALoop, LOST: afterALoop },
        },
        stopping: {
          description: 'The turn has stopped only once no process of the program is left.',
          on: { STOP: { description: 'Already stopping.' }, PROMPTED: toStopped, LOST: toStopped },
        },
      },
    },

    requesting: {
      description:
        'The program has exited, and its claim, plan or finished work is sent to the chart that decides on it.',
      entry: ['forgetTrouble', 'makeRequest'],
      on: {
        ANSWER: {
          guard: withEvent('isForTheDeferredRequest'),
          target: 'queued',
          actions: [withEvent('tellResult'), 'forgetRequest'],
        },
        WAIT: { actions: [withEvent('noteWait'), 'passOnMailNotice'] },
        MAIL_WAITING: { actions: 'passOnMailNotice' },
        INTERRUPT: { actions: 'cancelRequest' },
        STOP: { target: 'resting', actions: ['cancelRequest', 'forgetRequest', 'reportStop'] },
      },
    },

    backing_off: {
      description: 'Waits before trying a provider again.',
      after: { backoff: 'queued' },
    },
  },
});
