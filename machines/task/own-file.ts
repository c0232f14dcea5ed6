import { assign } from '../shared/assign.ts';
import type { BatchFile } from '../shared/batch-files.ts';
import { type Directive, keep } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { withEvent } from '../shared/with-event.ts';
import { taskSetup } from './setup.ts';

/** A task of a batch has a file of its own. It changes that file, or it changes nothing. */

type Committed = Signal<'COMMITTED'>;

/** Puts a run's tasks under the rules of a batch. These go in its first record. */
export function keepBatchFiles(files: BatchFile[] | undefined): Directive[] {
  if (!files) return [];

  return [
    keep('batchFiles', files),
    ...files.flatMap(({ file, task, isRepair }) =>
      task === null || isRepair ? [] : keep('ownFile', file, task),
    ),
  ];
}

function filesOf({ submission }: Committed): string[] | undefined {
  return submission.kind === 'committed' ? submission.files : undefined;
}

export const ownFileSetup = taskSetup.extend({
  guards: {
    needsNoChange: ({ event: { facts } }, committed: Committed) =>
      facts.ownFile !== undefined && filesOf(committed)?.length === 0,
    missesItsFile: ({ event: { facts } }, committed: Committed) =>
      facts.ownFile !== undefined && filesOf(committed)?.includes(facts.ownFile) === false,
    changesItsFile: ({ event: { facts } }, committed: Committed) =>
      facts.ownFile !== undefined && filesOf(committed)?.includes(facts.ownFile) === true,
    changedNothing: ({ context }) => context.isEmpty === true,
  },

  actions: {
    markEmpty: assign((_, isEmpty: boolean) => ({ isEmpty })),
  },
});

export const committingItsFile = [
  {
    description:
      'In partitur batch, the owner says that its file needs no change. The checks must still pass.',
    guard: withEvent('needsNoChange'),
    target: 'queued',
    actions: [withEvent('noteCommit'), { type: 'markEmpty', params: true }],
  },
  { guard: withEvent('missesItsFile'), target: 'rejected', actions: 'countFailedTry' },
  {
    guard: withEvent('changesItsFile'),
    target: 'queued',
    actions: [withEvent('noteCommit'), { type: 'markEmpty', params: false }],
  },
] as const;

export const unchanged = ownFileSetup.createStateConfig({
  description:
    "In partitur batch, the task's file needed no change, and passes its check as it is.",
  type: 'final',
  entry: ['announceResult', 'closeGate', 'letOwnerGo', 'forgetWaiter', 'tellDependents'],
});
