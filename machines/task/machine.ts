import { and, not, withEvent } from '../shared/with-event.ts';
import { integrating } from './integrating.ts';
import { unchanged } from './own-file.ts';
import { conflicted, lapse, precedenceSetup } from './precedence.ts';

const amend = [
  withEvent('addPrerequisites'),
  'deepenPrerequisites',
  withEvent('rewrite'),
  withEvent('confirm'),
] as const;

export const taskMachine = precedenceSetup.createMachine({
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
    precedence: null,
    behind: null,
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
            timeToResolve: lapse,
          },
          on: {
            LAPSE: lapse,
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
        conflicted,
        reworking: {
          description: 'The new tip is merged into the worktree, and the author gets the verdict.',
          tags: 'restorable',
          entry: 'bringInTip',
          on: {
            SYNCED: {
              target: 'working',
              actions: [withEvent('addConflicts'), withEvent('returnToAuthor'), 'forgetWaiter'],
            },
          },
        },
      },
    },

    integrating,

    releasing: {
      description: 'The lease is fenced, its processes are killed and its work is saved.',
      tags: 'moving',
      entry: ['closeGate', 'revokeLease', 'forgetWaiter', 'dropPrecedence'],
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
