import { and, not, or, withEvent } from '../shared/with-event.ts';
import { runSetup } from './setup.ts';

export const runMachine = runSetup.createMachine({
  id: 'run',
  description: 'Decides when a run goes on, pauses and is over.',
  context: ({ input }) => ({
    ...input,
    prepared: false,
    chatter: 0,
    chancesGiven: 0,
    ending: null,
    pause: null,
    givesGrace: true,
    outcome: null,
  }),
  initial: 'preparing',

  on: {
    PREPARED: { actions: 'markPrepared' },
    UPGRADED: {
      description: 'Prompts are frozen, so agents hear of new rules by mail.',
      actions: withEvent('tellNewRules'),
    },
    ADOPT: { actions: withEvent('adoptCommands') },
    HOST_REFUSED: { guard: 'hostIsUndecided', actions: withEvent('askForHost') },
    ALLOW: { actions: [withEvent('addRule'), withEvent('tellAskers')] },
    REQUIRE_REVIEW: { guard: withEvent('isTheUser'), actions: withEvent('turnOnReview') },
    CHATTER: { actions: 'countChatter' },
    PROGRESS: { guard: 'hasChatter', actions: 'resetChatter' },
    PAUSE: [
      {
        description: 'The time is up, or the user wants out.',
        guard: withEvent('cannotWait'),
        target: '.paused',
        actions: [withEvent('notePause'), 'withholdGrace'],
      },
      { target: '.paused', actions: withEvent('notePause') },
    ],
    RESUME: {
      description: 'After a crash the run goes on where it was.',
      actions: withEvent('takeNewSettings'),
    },
    STOP_RUN: [
      {
        guard: and(['isTheUser', 'wasClosing']),
        target: '.closing',
        actions: withEvent('acknowledge'),
      },
      {
        guard: and(['isTheUser', 'nobodyCanMove']),
        target: '.closing',
        actions: [{ type: 'end', params: 'over' }, withEvent('acknowledge')],
      },
      {
        guard: withEvent('isTheUser'),
        target: '.closing',
        actions: [{ type: 'end', params: 'stopped' }, withEvent('acknowledge')],
      },
    ],
  },

  states: {
    preparing: {
      description: "The run's branch is being made. The Lead is already reading.",
      on: {
        START: { actions: [withEvent('open'), 'createBranch'] },
        PREPARED: { target: 'running', actions: 'markPrepared' },
      },
    },

    running: {
      description: 'The team works. The end of a turn never ends the run: only stillness does.',
      on: {
        SETTLED: [
          { guard: 'needsAnAbsentPerson', target: 'paused', actions: 'pauseForDecision' },
          {
            guard: and(['talksInCircles', 'endsByItself']),
            target: 'closing',
            actions: { type: 'end', params: 'stalled' },
          },
          {
            guard: 'talksInCircles',
            target: 'paused',
            actions: ['pauseAsStalled', 'resetChatter'],
          },
          { guard: and(['nobodyCanMove', 'someoneAwaitsAReply']), actions: 'nudgeListeners' },
          { guard: and(['nobodyCanMove', 'reviewIsDue']), actions: 'startReview' },
          { guard: and(['nobodyCanMove', 'endsByItself']), target: 'verifying' },
        ],
      },
    },

    verifying: {
      description:
        'Waits for the final verdict. Trouble goes back to the Lead twice, and inherited failures once.',
      on: {
        SETTLED: [
          { guard: not('nobodyCanMove'), target: 'running' },
          {
            guard: and([
              'tipIsChecked',
              or([
                'tipHasNewFailures',
                'hasUnfinishedTasks',
                and(['tipIsRed', not('leadWasTold')]),
              ]),
              'leadHasAChanceLeft',
            ]),
            target: 'running',
            actions: ['returnToLead', 'countChance'],
          },
          { guard: 'tipIsChecked', target: 'closing', actions: { type: 'end', params: 'over' } },
        ],
      },
    },

    paused: {
      description: 'Nothing new starts and no clock runs until a person resumes.',
      entry: 'announcePause',
      exit: 'clearPause',
      on: {
        PAUSE: { description: 'The first reason stands.' },
        RESUME: [
          { guard: 'wasClosing', target: 'closing', actions: withEvent('takeNewSettings') },
          { guard: 'isPrepared', target: 'running', actions: withEvent('takeNewSettings') },
          { target: 'preparing', actions: withEvent('takeNewSettings') },
        ],
      },
    },

    closing: {
      description: 'Everyone is stopped and their work is saved. Submitted commits still land.',
      entry: 'dismissEveryone',
      initial: 'dismissing',
      on: { STOP_RUN: { guard: withEvent('isTheUser'), actions: withEvent('acknowledge') } },
      states: {
        dismissing: {
          description: 'Waits for the last teammate, call and merge.',
          on: {
            SETTLED: [
              {
                guard: and(['everyoneHasStopped', 'tipIsChecked', 'hasLandedWork']),
                target: 'confirming',
              },
              {
                guard: and(['everyoneHasStopped', 'tipIsChecked', 'isPrepared']),
                target: 'judging',
              },
            ],
          },
        },
        confirming: {
          description: 'The branch must still be at the commit that was checked.',
          entry: 'confirmBranch',
          on: {
            REF_MOVED: 'judging',
            SETTLED: {
              description: 'A resume has brought another check.',
              guard: not('tipIsChecked'),
              target: 'dismissing',
              actions: 'abandon',
            },
          },
        },
        judging: {
          description: 'Done means every task, on a commit that passed from scratch.',
          always: [
            {
              guard: or(['endedInCircles', and(['hasUnfinishedTasks', 'nobodyTookTheRest'])]),
              target: '#run.finished',
              actions: { type: 'judge', params: 'stalled' },
            },
            {
              guard: or([
                'droppedAFailure',
                and([or(['wasCutShort', 'hasUnfinishedTasks']), 'hasCompletedTasks']),
                and([not('doneFilesHold'), 'hasCompletedTasks']),
              ]),
              target: '#run.finished',
              actions: { type: 'judge', params: 'partial' },
            },
            {
              guard: or([
                'wasCutShort',
                'hasUnfinishedTasks',
                'leadBrokeDown',
                'tipHasNewFailures',
              ]),
              target: '#run.finished',
              actions: { type: 'judge', params: 'failed' },
            },
            {
              guard: 'tipIsRed',
              target: '#run.finished',
              actions: { type: 'judge', params: 'inherited' },
            },
            { target: '#run.finished', actions: { type: 'judge', params: 'done' } },
          ],
        },
      },
    },

    finished: {
      description: 'The outcome is fixed.',
      type: 'final',
      entry: 'announceOutcome',
    },
  },
});
