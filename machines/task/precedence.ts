import { assign } from '../shared/assign.ts';
import { keep, outbox, publish } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { withEvent } from '../shared/with-event.ts';
import { ownFileSetup } from './own-file.ts';
import { about } from './setup.ts';
import type { TaskContext } from './types.ts';

/**
 * Tasks that conflict in one file resolve one after another, so that each does it once. The one
 * that is resolving has precedence in those files, for one hand-in. `board/line.ts` says who waits.
 */

/** A resolution that takes longer than this keeps nobody waiting. */
const TIME_TO_RESOLVE_MS = 10 * 60_000;

const union = (some: string[], others: string[]) => [...new Set([...some, ...others])];

export const precedenceSetup = ownFileSetup.extend({
  guards: {
    hasAConflictToResolve: ({ event }) =>
      event.type === 'REJECTED' && event.rejection.kind === 'conflict',
  },

  delays: {
    timeToResolve: ({ context }) => (context.precedence ? TIME_TO_RESOLVE_MS : Infinity),
  },

  actions: {
    keepChangedFiles: outbox(({ context, event }) =>
      event.type === 'COMMITTED' && event.submission.kind === 'committed'
        ? keep('changedFiles', event.submission.files, context.id)
        : [],
    ),
    // What it has resolved once, it should not have to resolve again.
    keepConflicts: outbox(({ context, event }, { rejection }: Signal<'REJECTED'>) => {
      const resolved = context.precedence ? event.facts.conflicts : [];
      const files = rejection.kind === 'conflict' ? rejection.files : [];
      return keep('conflicts', union(resolved, files), context.id);
    }),
    // The branch may have moved while it waited.
    addConflicts: outbox(({ context, event }, { conflicts }: Signal<'SYNCED'>) =>
      context.precedence
        ? keep('conflicts', union(event.facts.conflicts, conflicts), context.id)
        : [],
    ),

    waitBehind: assign({ behind: (_, { behind }: Signal<'DEFER'>) => behind }),
    announceWait: outbox(({ context }, { behind, file }: Signal<'DEFER'>) =>
      publish({ type: 'task_waiting', ...about(context), behind, file }),
    ),
    stopWaiting: assign({ behind: null }),
    setPrecedence: assign((_, precedence: NonNullable<TaskContext['precedence']>) => ({
      precedence,
    })),
    dropPrecedence: assign({ precedence: null }),
  },
});

export const defer = [withEvent('waitBehind'), withEvent('announceWait')] as const;

export const lapse = { actions: { type: 'setPrecedence', params: 'lapsed' } } as const;

export const conflicted = precedenceSetup.createStateConfig({
  description:
    'Waits for earlier tasks that need the same files. It then resolves its conflict while later ones wait.',
  tags: 'restorable',
  exit: 'stopWaiting',
  on: {
    DEFER: { actions: defer },
    PROCEED: { target: 'reworking', actions: { type: 'setPrecedence', params: 'held' } },
  },
});

export const deferred = precedenceSetup.createStateConfig({
  description:
    'Waits to merge, because an earlier task has a conflict in a file that this one changes.',
  tags: 'restorable',
  exit: 'stopWaiting',
  on: { DEFER: { actions: defer }, PROCEED: 'queued' },
});
