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
  description:
    'One task, from the board to the branch. This chart decides who gets it and when it is completed.',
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
      description: 'Waits until the tasks that were created with it are on the board.',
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
      description:
        'The task is ready. The first claim by a teammate with the right role and access wins.',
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
      description: 'One teammate owns the task.',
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
          description:
            "The owner's worktree is set to the branch's tip, which includes the prerequisites.",
          entry: 'openLease',
          on: { LEASE_OPENED: { target: 'working', actions: 'handOverLease' } },
        },
        working: {
          description: 'The owner works, until it calls complete_task or fail_task.',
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
              description: 'Only here can a lost worktree have held unsaved work.',
              actions: 'warnOfLostWork',
            },
            COMPLETE: [
              {
                description:
                  'Another call in the same reply failed, and the owner has not seen that yet. No try is used.',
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
          description:
            "The branch's tip is merged into the worktree, and the owner is told why its work came back.",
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
      description: 'The owner loses the worktree. Its processes are killed and its work is saved.',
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
      description: "The work is on the run's branch, and its checks passed on the merged tree.",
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
      description:
        'A prerequisite failed or was cancelled. Retrying the prerequisite brings this task back.',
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
        'The task is no longer wanted. If it had failed and nothing replaces it, the run cannot end as done.',
      type: 'final',
      entry: [{ type: 'announce', params: 'task_cancelled' }, 'tellDependents'],
    },
  },
});
