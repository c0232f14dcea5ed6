import { and, not, or, withEvent } from '../shared/with-event.ts';
import { runSetup } from './setup.ts';

export const runMachine = runSetup.createMachine({
  id: 'run',
  description: 'Decides when a run goes on, pauses and is over.',
  context: ({ input }) => ({
    ...input,
    prepared: false,
    sawALoop: false,
    chancesGiven: 0,
    ending: null,
    isReopening: false,
    lastEnding: null,
    earlierReviews: 0,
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
    LOOPED: { actions: 'noteLoop' },
    PROGRESS: [
      { guard: 'hasNothingNewToDo', actions: ['forgetLastEnding', 'forgetLoop'] },
      { guard: 'sawALoop', actions: 'forgetLoop' },
    ],
    NEW_BASE: { actions: withEvent('takeNewBase') },
    CONTINUE: {
      description: 'A run that has not ended also catches up before its next model call.',
      guard: and(['isPrepared', not('wasClosing')]),
      target: '.reopening',
      actions: withEvent('takeNewSettings'),
    },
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
      description: "The run's branch is being created. The Lead can already read the repository.",
      on: {
        START: { actions: [withEvent('open'), 'createBranch'] },
        PREPARED: { target: 'running', actions: 'markPrepared' },
      },
    },

    running: {
      description:
        'The team works. The run moves on only when no agent, task or merge has anything left to do.',
      on: {
        SETTLED: [
          { guard: 'needsAnAbsentPerson', target: 'paused', actions: 'pauseForDecision' },
          { guard: and(['nobodyCanMove', 'someoneAwaitsAReply']), actions: 'nudgeListeners' },
          { guard: and(['nobodyCanMove', 'reviewIsDue']), actions: 'startReview' },
          {
            guard: and(['nobodyCanMove', 'sawALoop', 'endsByItself']),
            target: 'closing',
            actions: { type: 'end', params: 'stalled' },
          },
          {
            guard: and(['nobodyCanMove', 'sawALoop']),
            target: 'paused',
            actions: ['pauseAsStalled', 'forgetLoop'],
          },
          { guard: and(['nobodyCanMove', 'endsByItself']), target: 'verifying' },
        ],
      },
    },

    verifying: {
      description:
        'Waits for the final check. New failures and unfinished tasks go back to the Lead twice, and failures from before the run once.',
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
              not('leadGaveUp'),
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
        PAUSE: { description: 'The run keeps the first reason for its pause.' },
        RESUME: [
          { guard: 'wasClosing', target: 'closing', actions: withEvent('takeNewSettings') },
          { guard: 'wasReopening', target: 'reopening', actions: withEvent('takeNewSettings') },
          { guard: 'isPrepared', target: 'running', actions: withEvent('takeNewSettings') },
          { target: 'preparing', actions: withEvent('takeNewSettings') },
        ],
      },
    },

    closing: {
      description:
        'Every agent is stopped and its work is saved. Work that was already submitted is still merged.',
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
          description:
            'Picks the outcome. done needs every task finished, on a commit that passed its check from scratch.',
          always: [
            {
              guard: or(['endedInCircles', and(['hasUnfinishedTasks', 'nobodyTookTheRest'])]),
              target: '#run.finished',
              actions: { type: 'judge', params: 'stalled' },
            },
            {
              guard: or([
                'droppedAFailure',
                and([or(['wasCutShort', 'hasUnfinishedTasks', 'leadGaveUp']), 'hasCompletedTasks']),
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
                'leadGaveUp',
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
      description: 'The run has its outcome. Only continue reopens it.',
      entry: 'announceOutcome',
      on: {
        CONTINUE: {
          target: 'reopening',
          actions: ['reopen', withEvent('takeNewSettings'), withEvent('recall')],
        },
        '*': { description: 'A finished run ignores all other signals.' },
      },
    },

    reopening: {
      description:
        "The branch takes in the user's new commits before any model is called. If there is no new work, the run closes again.",
      entry: { type: 'markReopening', params: true },
      on: {
        SETTLED: [
          { guard: 'needsAnAbsentPerson', target: 'paused', actions: 'pauseForDecision' },
          {
            guard: and([
              not('branchIsChanging'),
              'hasNothingNewToDo',
              'endsByItself',
              not('reviewIsDue'),
            ]),
            target: 'closing',
            actions: { type: 'end', params: 'over' },
          },
          {
            guard: not('branchIsChanging'),
            target: 'running',
            actions: { type: 'markReopening', params: false },
          },
        ],
      },
    },
  },
});
