import { and, not, withEvent } from '../shared/with-event.ts';
import { LARGEST_BATCH, mergeQueueSetup } from './setup.ts';

const announce = withEvent('announceChecks');

export const mergeQueueMachine = mergeQueueSetup.createMachine({
  id: 'merge-queue',
  description: "Advances the run's branch, and only ever to a tree that was checked.",
  context: ({ input }) => ({
    ...input,
    tipCheck: null,
    batch: [],
    batchLimit: LARGEST_BATCH,
    candidate: '',
    candidateCheck: null,
  }),
  initial: 'idle',

  on: {
    RECONSIDER: {
      description: 'A resume may have brought what the check lacked.',
      guard: 'tipIsRed',
      actions: 'forgetTipCheck',
    },
  },

  states: {
    idle: {
      description:
        'Submissions are taken together. A commit is quicker than a check, so it is awaited.',
      on: {
        SETTLED: [
          { guard: and(['runIsActive', 'tipIsUnchecked']), target: 'checking_tip' },
          {
            guard: and(['runIsActive', 'hasSubmissions', not('moreAreComing')]),
            target: 'merging',
            actions: 'takeBatch',
          },
        ],
      },
    },

    checking_tip: {
      description:
        'The check runs on the base first, so that old failures are not blamed on anyone.',
      entry: 'checkTip',
      on: {
        CHECKED: {
          target: 'idle',
          actions: [
            announce,
            withEvent('tellLead'),
            withEvent('keepRedOutput'),
            withEvent('noteTipCheck'),
          ],
        },
      },
    },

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
            guard: and(['taskChecksPassed', 'tipStaysGreen']),
            target: 'landing',
            actions: [announce, withEvent('keepRedOutput'), withEvent('noteCandidateCheck')],
          },
          {
            guard: 'hasSeveralSuspects',
            target: 'idle',
            actions: [announce, 'halveBatch', 'dropBatch'],
          },
          {
            target: 'idle',
            actions: [announce, withEvent('returnToAuthor'), 'restoreBatchLimit', 'dropBatch'],
          },
        ],
      },
    },

    landing: {
      description: 'The move is in the journal first, and then the ref moves by compare-and-swap.',
      entry: 'land',
      on: {
        REF_MOVED: {
          target: 'idle',
          actions: ['completeTasks', 'advanceTip', 'restoreBatchLimit', 'dropBatch'],
        },
      },
    },
  },
});
