import { and, not, or, withEvent } from '../shared/with-event.ts';
import { rechecking, recheckingSetup } from './rechecking.ts';
import { LARGEST_BATCH } from './setup.ts';

const announce = withEvent('announceChecks');

const settleTip = [
  announce,
  withEvent('tellLead'),
  withEvent('keepTipStanding'),
  withEvent('noteTipCheck'),
  'dropBatch',
] as const;
const accept = [
  announce,
  withEvent('keepCandidateStanding'),
  withEvent('noteCandidateCheck'),
] as const;
const sendBack = [announce, withEvent('returnToAuthor'), 'restoreBatchLimit', 'dropBatch'] as const;

const MAY_LAND = [
  'taskChecksPassed',
  'tipStaysGreen',
  'redTipGetsNoWorse',
  'baseTestsStillPass',
] as const;

export const mergeQueueMachine = recheckingSetup.createMachine({
  id: 'merge-queue',
  description:
    "Merges finished tasks into the run's branch. The branch moves only to a commit that has been checked.",
  context: ({ input }) => ({
    ...input,
    tipCheck: null,
    testsAt: input.tip,
    testChanges: 0,
    batch: [],
    batchLimit: LARGEST_BATCH,
    suspects: [],
    candidate: '',
    candidateCheck: null,
    caveat: null,
    doubted: null,
    stop: null,
    catchUp: null,
    request: null,
    incoming: null,
  }),
  initial: 'idle',

  on: {
    RECONSIDER: {
      description: 'A resume or a new may_change may have fixed a failing check, so it runs again.',
      guard: 'tipIsRed',
      actions: 'forgetTipCheck',
    },
    REOPEN: {
      description: 'A continued run gets a new final check, with its present commands.',
      actions: ['reopen', 'cancelGrace', withEvent('forgetBaseCheck')],
    },
    CATCH_UP: [
      {
        guard: and(['isTheUser', not('runIsClosing')]),
        actions: [withEvent('noteCatchUp'), withEvent('acknowledge')],
      },
      { actions: withEvent('refuseCatchUp') },
    ],
    HURRY: {
      description: "After the user's stop, checks have only the grace period to finish.",
      guard: 'checksMayDelayTheStop',
      actions: [{ type: 'markStop', params: 'due' }, 'startGrace'],
    },
    OUT_OF_TIME: {
      target: '.idle',
      actions: [{ type: 'markStop', params: 'overdue' }, 'abandon', 'dropBatch', 'dropCatchUp'],
    },
  },

  states: {
    idle: {
      description:
        'Takes all waiting tasks as one batch. It first waits for any that are still being committed.',
      on: {
        SETTLED: [
          { guard: and(['stopIsOverdue', 'hasSubmissions']), actions: 'returnUnchecked' },
          { guard: and(['stopIsOverdue', 'undoWaits']), actions: 'refuseUndo' },
          {
            guard: and([
              'runIsActive',
              not('stopIsOverdue'),
              or(['tipIsUnchecked', 'finalVerdictIsDue']),
            ]),
            target: 'checking_tip',
          },
          {
            guard: and(['runIsActive', 'catchUpWaits']),
            target: 'catching_up',
          },
          { guard: and(['runIsActive', 'undoWaits']), target: 'undoing' },
          {
            guard: and(['runIsActive', 'hasSubmissions', not('moreAreComing')]),
            target: 'merging',
            actions: 'takeBatch',
          },
          { guard: and([not('stopIsOverdue'), 'recheckIsDue']), target: 'rechecking' },
        ],
      },
    },

    checking_tip: {
      description:
        'Checks the branch itself: at the start to learn which tests already fail, and at the end from scratch.',
      entry: 'checkTip',
      on: {
        CHECKED: [
          {
            guard: and([not('failsAnew'), 'baseTestsStillPass']),
            target: 'idle',
            actions: settleTip,
          },
          {
            target: 'confirming_tip',
            actions: [announce, withEvent('keepFirstLook'), withEvent('doubt')],
          },
        ],
      },
    },

    confirming_tip: {
      description:
        'Repeats a failed check of the branch from scratch. Only failures that recur count.',
      entry: 'checkTip',
      on: {
        CHECKED: [
          {
            guard: and([not('failsAnew'), 'baseTestsStillPass']),
            target: 'idle',
            actions: ['announceFlake', ...settleTip],
          },
          { target: 'idle', actions: [withEvent('announceFlakyTests'), ...settleTip] },
        ],
      },
    },

    rechecking,

    merging: {
      description:
        'Merges the batch into a candidate commit. A task that conflicts goes back to its author.',
      entry: 'merge',
      on: {
        MERGED: [
          {
            guard: withEvent('mergedSomething'),
            target: 'judging',
            actions: [withEvent('returnConflicts'), withEvent('noteCandidate')],
          },
          { target: 'idle', actions: [withEvent('returnConflicts'), 'dropBatch'] },
        ],
      },
    },

    catching_up: {
      description: "Merges the user's branch into a candidate. A conflict becomes a task.",
      entry: ['compare', 'takeCatchUp'],
      on: {
        COMPARED: [
          {
            guard: and(['hasACandidate', not('catchUpIsInHand')]),
            target: 'checking',
            actions: withEvent('takeCandidate'),
          },
          {
            guard: and(['hasAConflict', not('catchUpIsInHand')]),
            target: 'idle',
            actions: [withEvent('makeCatchUpTask'), 'dropBatch'],
          },
          { target: 'idle', actions: [withEvent('reportNoCatchUp'), 'dropBatch'] },
        ],
      },
    },

    undoing: {
      description: "Reverts a task's commit in a candidate. A conflict leaves the task as it is.",
      entry: ['takeUndo', 'revert'],
      on: {
        REVERTED: [
          {
            guard: withEvent('hasACandidate'),
            target: 'checking',
            actions: [withEvent('takeCandidate'), withEvent('grantRevertedFiles')],
          },
          { target: 'idle', actions: ['refuseUndo', 'dropBatch'] },
        ],
      },
    },

    judging: {
      description:
        "A check that a model named runs only if the user's rules allow it as they are now.",
      initial: 'screening',
      states: {
        screening: {
          description: 'What the user named needs no rule.',
          always: [
            { guard: 'aModelNamedACheck', target: 'waiting' },
            { target: '#merge-queue.checking' },
          ],
        },
        waiting: { description: 'The rules judge each of those checks.', entry: 'judgeChecks' },
      },
      on: {
        CHECKS_JUDGED: [
          { guard: withEvent('rulesAllowTheChecks'), target: 'checking' },
          { guard: not('attemptsAreCurrent'), target: 'idle', actions: 'dropBatch' },
          { guard: 'hasSeveralSuspects', target: 'idle', actions: ['halveBatch', 'dropBatch'] },
          {
            target: 'idle',
            actions: [withEvent('returnForbidden'), 'restoreBatchLimit', 'dropBatch'],
          },
        ],
      },
    },

    checking: {
      description:
        'Runs the check once for the whole batch. A batch that fails is halved to find the task at fault.',
      entry: 'checkCandidate',
      on: {
        LOST: 'judging',
        CHECKED: [
          { guard: not('attemptsAreCurrent'), target: 'idle', actions: [announce, 'dropBatch'] },
          {
            guard: and(MAY_LAND),
            target: 'landing',
            actions: accept,
          },
          {
            description: 'Halving would cost a timeout at each step.',
            guard: and(['hasSeveralSuspects', 'timedOut']),
            target: 'idle',
            actions: [announce, 'suspectBatch', 'dropBatch'],
          },
          {
            guard: 'hasSeveralSuspects',
            target: 'idle',
            actions: [announce, 'halveBatch', 'dropBatch'],
          },
          { guard: and(['timedOut', 'timedOutBefore']), target: 'idle', actions: sendBack },
          { target: 'confirming', actions: [announce, withEvent('doubt')] },
        ],
      },
    },

    confirming: {
      description: 'Repeats a failed check from scratch before the work goes back to its author.',
      entry: 'checkCandidate',
      on: {
        LOST: { target: 'judging', actions: 'forgetDoubt' },
        CHECKED: [
          { guard: not('attemptsAreCurrent'), target: 'idle', actions: [announce, 'dropBatch'] },
          {
            guard: and(MAY_LAND),
            target: 'landing',
            actions: ['announceFlake', ...accept],
          },
          {
            guard: 'isCatchingUp',
            target: 'idle',
            actions: [announce, withEvent('makeCatchUpTask'), 'dropBatch'],
          },
          { guard: 'isUndoing', target: 'idle', actions: [announce, 'refuseUndo', 'dropBatch'] },
          { guard: withEvent('timedOut'), target: 'idle', actions: ['suspectBatch', ...sendBack] },
          { target: 'idle', actions: sendBack },
        ],
      },
    },

    landing: {
      description: 'The decision is in the journal, and the branch is moved by compare-and-swap.',
      entry: 'land',
      on: {
        REF_MOVED: {
          target: 'idle',
          actions: [
            'completeRequest',
            'completeTasks',
            'advanceTip',
            'restoreBatchLimit',
            'dropBatch',
          ],
        },
        OUT_OF_TIME: { actions: [{ type: 'markStop', params: 'overdue' }, 'dropCatchUp'] },
      },
    },
  },
});
