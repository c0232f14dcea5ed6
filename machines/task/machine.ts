import { and, not, or, withEvent } from '../shared/with-event.ts';
import { committingItsFile, ownFileSetup, unchanged } from './own-file.ts';

const amend = [
  withEvent('addPrerequisites'),
  'deepenPrerequisites',
  withEvent('rewrite'),
  withEvent('confirm'),
] as const;

export const taskMachine = ownFileSetup.createMachine({
  id: 'task',
  description: 'One piece of work. Only this chart grants its claim and calls it completed.',
  context: ({ input }) => ({
    ...input,
    owner: null,
    attempt: 0,
    slot: 0,
    ownerLeft: false,
    failedTries: 0,
    retries: 0,
    spent: 0,
    waiter: null,
    commit: null,
    savedRef: null,
    fate: null,
  }),
  initial: 'created',

  on: {
    DEEPEN: { guard: withEvent('isDeeper'), actions: [withEvent('deepen'), 'deepenPrerequisites'] },
    CHARGE: { actions: withEvent('countSpend') },
  },

  states: {
    created: {
      description: 'Waits for the rest of its batch to be on the board.',
      on: { OPEN: 'blocked' },
    },

    blocked: {
      description: 'A prerequisite is not completed yet.',
      always: [
        { guard: 'prerequisitesAreCompleted', target: 'pending' },
        { guard: 'aPrerequisiteIsLost', target: 'skipped' },
      ],
      on: {
        PREREQUISITE_CHANGED: { target: 'blocked' },
        AMEND: { actions: amend },
        CANCEL_TASK: { target: 'cancelled', actions: withEvent('confirm') },
      },
    },

    pending: {
      description: 'Ready. Of any number of claims, the first that fits wins.',
      on: {
        CLAIM: [
          { guard: not('claimantHasTheRole'), actions: withEvent('refuse', 'role') },
          { guard: not('claimantHasTheAccess'), actions: withEvent('refuse', 'access') },
          {
            guard: and(['claimantIsFree', 'isReadOnly']),
            target: 'in_progress.working',
            actions: [
              withEvent('grantLease'),
              withEvent('spawnGate'),
              'announceClaim',
              'handOverLease',
            ],
          },
          {
            guard: and(['claimantIsFree', 'claimantMustPlan']),
            target: 'in_progress.preparing',
            actions: [
              withEvent('grantLease'),
              withEvent('spawnGate'),
              'requirePlan',
              'announceClaim',
            ],
          },
          {
            guard: 'claimantIsFree',
            target: 'in_progress.preparing',
            actions: [withEvent('grantLease'), withEvent('spawnGate'), 'announceClaim'],
          },
        ],
        AMEND: { target: 'blocked', actions: amend },
        CANCEL_TASK: { target: 'cancelled', actions: withEvent('confirm') },
      },
    },

    in_progress: {
      description: 'One teammate holds the lease.',
      initial: 'preparing',
      on: {
        ABANDON: {
          target: 'releasing',
          actions: [withEvent('recordReason'), { type: 'setFate', params: 'fail' }],
        },
        OWNER_LEFT: { target: 'releasing', actions: { type: 'setFate', params: 'return' } },
        RELEASE: {
          target: 'releasing',
          actions: [...amend, { type: 'setFate', params: 'return' }],
        },
        CANCEL_TASK: {
          target: 'releasing',
          actions: [withEvent('confirm'), { type: 'setFate', params: 'cancel' }],
        },
      },
      states: {
        preparing: {
          description: "A worktree is leased at the branch's tip, prerequisites included.",
          entry: 'openLease',
          on: { LEASE_OPENED: { target: 'working', actions: 'handOverLease' } },
        },
        working: {
          description: 'The owner works. What it says counts for nothing until it is checked.',
          tags: ['leased', 'restorable'],
          after: {
            timeForOneTry: {
              target: '#task.releasing',
              actions: ['recordTimeout', { type: 'setFate', params: 'fail' }],
            },
          },
          on: {
            REBUILT: {
              description: 'In any other state, all of the work had been saved.',
              actions: 'warnOfLostWork',
            },
            COMPLETE: [
              {
                description: 'Its author wrote it before the failure was known. No try is used.',
                guard: and(['isFromTheOwner', 'planGateIsOpen', 'isBesideAFailure']),
                actions: withEvent('refuse', 'failure'),
              },
              {
                guard: and(['isFromTheOwner', 'planGateIsOpen', 'ownerHasUnreadOrders']),
                actions: withEvent('refuse', 'mail'),
              },
              {
                guard: and(['isFromTheOwner', 'planGateIsOpen', 'isReadOnly']),
                target: '#task.completed',
                actions: [withEvent('takeSubmission'), withEvent('keepResult')],
              },
              {
                guard: and(['isFromTheOwner', 'planGateIsOpen']),
                target: '#task.integrating',
                actions: [withEvent('takeSubmission'), withEvent('keepResult')],
              },
              { guard: withEvent('isFromTheOwner'), actions: withEvent('refuse', 'plan') },
            ],
            FAIL: {
              guard: withEvent('isFromTheOwner'),
              target: '#task.releasing',
              actions: [
                withEvent('confirm'),
                withEvent('recordReason'),
                { type: 'setFate', params: 'fail' },
              ],
            },
          },
        },
        reworking: {
          description: 'The new tip is merged into the worktree, and the author gets the verdict.',
          tags: 'restorable',
          entry: 'bringInTip',
          on: {
            SYNCED: { target: 'working', actions: [withEvent('returnToAuthor'), 'forgetWaiter'] },
          },
        },
      },
    },

    integrating: {
      description: 'The runtime commits, merges and checks. A submission outlives its owner.',
      tags: 'moving',
      initial: 'committing',
      on: {
        OWNER_LEFT: { actions: ['letOwnerGo', 'markOwnerLeft'] },
        CANCEL_TASK: {
          target: 'releasing',
          actions: [withEvent('confirm'), { type: 'setFate', params: 'cancel' }],
        },
      },
      states: {
        committing: {
          description:
            "The lease's processes end, and its work is committed and saved. Older work never stands in for a lost worktree.",
          tags: 'submitting',
          entry: 'commitWork',
          on: {
            COMMITTED: [
              ...committingItsFile,
              {
                guard: withEvent('isWorthMerging'),
                target: 'queued',
                actions: withEvent('noteCommit'),
              },
              {
                description: 'To be asked about a file is no failure.',
                guard: withEvent('needsConfirming'),
                target: 'rejected',
              },
              { target: 'rejected', actions: 'countFailedTry' },
            ],
          },
        },
        queued: {
          description: 'In the merge queue.',
          tags: ['submitted', 'restorable'],
          on: {
            LANDING: 'landing',
            REJECTED: [
              {
                guard: withEvent('wasStopped'),
                target: '#task.releasing',
                actions: ['giveLastVerdict', 'forgetCommit', { type: 'setFate', params: 'return' }],
              },
              {
                description:
                  "Another's merge is nobody's fault. Leaving the conflict unresolved is.",
                guard: withEvent('ranIntoAConflict'),
                target: 'rejected',
              },
              { target: 'rejected', actions: 'countFailedTry' },
            ],
          },
        },
        landing: {
          description: 'Checked, and the branch is moving. It is too late to cancel.',
          tags: 'restorable',
          on: {
            LANDED: [
              { guard: 'changedNothing', target: '#task.unchanged', actions: 'forgetCommit' },
              { target: '#task.completed', actions: withEvent('noteCommit') },
            ],
            CANCEL_TASK: { description: 'Refused.' },
          },
        },
        rejected: {
          description:
            'A conflict or a red check goes back to the author. The last try fails the task.',
          entry: ['recordRejection', 'forgetCommit'],
          always: [
            {
              guard: not('hasATryLeft'),
              target: '#task.releasing',
              actions: ['giveLastVerdict', { type: 'setFate', params: 'fail' }],
            },
            {
              guard: or(['ownerHasLeft', 'worktreeIsLost']),
              target: '#task.releasing',
              actions: ['giveLastVerdict', { type: 'setFate', params: 'return' }],
            },
            { target: '#task.in_progress.reworking' },
          ],
        },
      },
    },

    releasing: {
      description: 'The lease is fenced, its processes are killed and its work is saved.',
      tags: 'moving',
      entry: ['closeGate', 'revokeLease', 'forgetWaiter'],
      exit: ['noteSavedWork', 'letOwnerGo'],
      on: {
        LEASE_CLOSED: [
          { guard: 'isToFail', target: 'failed' },
          { guard: 'isToBeCancelled', target: 'cancelled' },
          { target: 'blocked', actions: ['announceReturn', 'clearOwner'] },
        ],
      },
    },

    completed: {
      description: "On the run's branch, and every check that binds it passed on the merged tree.",
      entry: ['announceResult', 'closeGate', 'letOwnerGo', 'forgetWaiter', 'tellDependents'],
      on: {
        UNDO: { target: 'undoing', actions: 'markOwnerLeft' },
        '*': { description: 'Nothing else changes it.' },
      },
    },

    undoing: {
      description: 'The merge queue reverts its commit, if the check allows that.',
      tags: 'moving',
      on: {
        UNDONE: { target: 'cancelled', actions: 'forgetFailures' },
        UNDO_REFUSED: 'completed',
      },
    },

    unchanged,

    failed: {
      description: 'Its dependents are skipped. The Lead may retry it twice.',
      entry: ['announceFailure', 'tellDependents'],
      on: {
        RETRY: [
          {
            guard: 'hasARetryLeft',
            target: 'blocked',
            actions: ['countRetry', 'clearOwner', ...amend, 'tellDependents'],
          },
          { actions: withEvent('refuse', 'retries') },
        ],
        CANCEL_TASK: { target: 'cancelled', actions: withEvent('confirm') },
      },
    },

    skipped: {
      description: 'A prerequisite failed or was cancelled. Retrying it brings this task back.',
      entry: [{ type: 'announce', params: 'task_skipped' }, 'tellDependents'],
      on: {
        PREREQUISITE_CHANGED: {
          guard: not('aPrerequisiteIsLost'),
          target: 'blocked',
          actions: 'tellDependents',
        },
        CANCEL_TASK: { target: 'cancelled', actions: withEvent('confirm') },
      },
    },

    cancelled: {
      description:
        'No longer wanted. It counts against the run only if it had failed, and nothing replaces it.',
      type: 'final',
      entry: [{ type: 'announce', params: 'task_cancelled' }, 'tellDependents'],
    },
  },
});
