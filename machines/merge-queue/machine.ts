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

const MAY_LAND = ['taskChecksPassed', 'tipStaysGreen', 'redTipGetsNoWorse', 'baseTestsStillPass'] as const;

export const mergeQueueMachine = recheckingSetup.createMachine({
  id: 'merge-queue',
  description: "Advances the run's branch, and only ever to a tree that was checked.",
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
      description: 'A resume or a grant may have brought what the check lacked.',
      guard: 'tipIsRed',
      actions: 'forgetTipCheck',
    },
    REOPEN: {
      description: 'The tip gets its final verdict anew, by the commands that are now in force.',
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
      description: "The user's stop gives checks the grace.",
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
        'Submissions are taken together. A commit is quicker than a check, so it is awaited.',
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
        'The base is checked first, so that nobody is blamed for it. The final commit is checked from scratch.',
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
      description: 'A failure counts once it has been seen again, from scratch.',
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
      description: 'Builds a detached candidate. A conflict is never settled here.',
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
      description: 'One check serves the whole batch. A red batch is split to find the culprit.',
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
      description: 'Nobody is blamed for a tree that passes from scratch.',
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
      description: 'The move is in the journal first, and then the ref moves by compare-and-swap.',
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
