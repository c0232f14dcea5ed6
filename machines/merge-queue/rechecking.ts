import { keep, outbox, start } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { withEvent } from '../shared/with-event.ts';
import { announce } from './reports.ts';
import { mergeQueueSetup } from './setup.ts';

/** The last step of a batch: any merge can break a file that it does not touch. */

export const recheckingSetup = mergeQueueSetup.extend({
  guards: {
    recheckIsDue: ({ event: { facts } }) => facts.verdictIsDue && facts.needsRecheck,
  },

  actions: {
    recheck: outbox(({ context }) => start({ kind: 'merge.recheck', commit: context.tip })),
    keepBrokenFiles: outbox(({ context }, { broken }: Signal<'RECHECKED'>) => [
      keep('recheck', { commit: context.tip, broken }),
      ...broken.flatMap(({ failure }) =>
        failure ? announce(context, { ...failure, passed: false }) : [],
      ),
    ]),
  },
});

export const rechecking = recheckingSetup.createStateConfig({
  description:
    'In partitur batch, checks that every finished file is still changed and still passes its own check.',
  entry: 'recheck',
  on: { RECHECKED: { target: 'idle', actions: withEvent('keepBrokenFiles') } },
});
