import { and, not, withEvent } from '../shared/with-event.ts';
import { LARGEST_BATCH, mergeQueueSetup } from './setup.ts';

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
            'announceChecks',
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
            target: 'checking',
            actions: [withEvent('returnConflicts'), withEvent('noteCandidate')],
          },
          { target: 'idle', actions: [withEvent('returnConflicts'), 'dropBatch'] },
        ],
      },
    },

    checking: {
      description: 'One check serves the whole batch. A red batch is split to find the culprit.',
      entry: 'checkCandidate',
      exit: 'announceChecks',
      on: {
        CHECKED: [
          { guard: not('attemptsAreCurrent'), target: 'idle', actions: 'dropBatch' },
          {
            guard: and(['taskChecksPassed', 'tipStaysGreen']),
            target: 'landing',
            actions: [withEvent('keepRedOutput'), withEvent('noteCandidateCheck')],
          },
          { guard: 'hasSeveralSuspects', target: 'idle', actions: ['halveBatch', 'dropBatch'] },
          {
            target: 'idle',
            actions: [withEvent('returnToAuthor'), 'restoreBatchLimit', 'dropBatch'],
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
