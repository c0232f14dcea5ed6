import { not, or, withEvent } from '../shared/with-event.ts';
import { committingItsFile } from './own-file.ts';
import { defer, deferred, precedenceSetup } from './precedence.ts';

export const integrating = precedenceSetup.createStateConfig({
  description:
    'The runtime commits, merges and checks the work. That goes on even if the owner stops.',
  tags: 'moving',
  initial: 'committing',
  exit: 'dropPrecedence',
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
        "The owner's processes are ended, and the worktree is committed. If the worktree is lost, nothing is merged.",
      tags: 'submitting',
      entry: 'commitWork',
      exit: 'keepChangedFiles',
      on: {
        COMMITTED: [
          ...committingItsFile,
          {
            guard: withEvent('isWorthMerging'),
            target: 'queued',
            actions: withEvent('noteCommit'),
          },
          {
            description: 'The owner must confirm ignored or very large files. No try is used.',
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
        DEFER: { target: 'deferred', actions: defer },
        LANDING: 'landing',
        REJECTED: [
          {
            guard: withEvent('wasStopped'),
            target: '#task.releasing',
            actions: ['giveLastVerdict', 'forgetCommit', { type: 'setFate', params: 'return' }],
          },
          {
            description: "A conflict with another task's merge uses no try.",
            guard: withEvent('ranIntoAConflict'),
            target: 'rejected',
            actions: withEvent('keepConflicts'),
          },
          { target: 'rejected', actions: 'countFailedTry' },
        ],
      },
    },
    deferred,
    landing: {
      description: 'The checks passed and the branch is moving. It is too late to cancel.',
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
        'A conflict or a failed check goes back to the owner. After the last try, the task fails.',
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
        { guard: 'hasAConflictToResolve', target: '#task.in_progress.conflicted' },
        { target: '#task.in_progress.reworking' },
      ],
    },
  },
});
