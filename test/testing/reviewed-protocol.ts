import { assign, emit, enqueueActions, setup } from 'xstate';
import {
  extendMachine,
  keep,
  outbox,
  taskMachine,
  withChart,
  withEffect,
} from '../../machines/index.ts';

/** A user's protocol: a hand-in that a scan finds risky waits for a second teammate's review. */

const send = (to, event) => ({ type: 'send', to, event });
const asTheUser = (to, request) =>
  send(to, { ...request, caller: { agent: 'user', replyTo: 'outside', call: 'review' } });

const committed = taskMachine.config.states.integrating.states.committing.on.COMMITTED;

const task = extendMachine(
  taskMachine,
  {
    states: {
      integrating: {
        states: {
          committing: {
            on: {
              COMMITTED: committed.map((one) =>
                one.target === 'queued' ? { ...one, target: 'reviewing' } : one,
              ),
            },
          },
          reviewing: {
            entry: 'openReview',
            on: { PASSED: 'queued', REJECTED: { target: 'rejected', actions: 'countFailedTry' } },
          },
        },
      },
    },
  },
  {
    actions: {
      openReview: enqueueActions(({ context, enqueue }) => {
        const address = `review:${context.id}`;
        enqueue.emit({ type: 'spawn', address, input: { task: context.id } });
      }),
    },
  },
);

const review = setup({
  guards: {
    isRisky: ({ event }) => event.risky,
    isApproved: ({ event }) => event.facts.review === 'completed',
    isRefused: ({ event }) => event.facts.review === 'failed',
    isMoot: ({ event }) => !event.facts.isAwaited,
  },
  actions: {
    scan: emit({ type: 'start', effect: { kind: 'review.diff' }, repeatable: true }),
    abandon: emit({ type: 'abandon' }),
    askForReview: emit(({ context }) =>
      asTheUser('board', { type: 'CREATE_TASKS', tasks: [specOf(context.id)], forbidden: [] }),
    ),
    withdraw: outbox(({ context }) => [
      keep('replacedBy', [context.task], context.id),
      asTheUser(`task:${context.id}`, { type: 'CANCEL_TASK' }),
    ]),
    pass: emit(({ context }) => send(`task:${context.task}`, { type: 'PASSED' })),
    sendBack: emit(({ context }) =>
      send(`task:${context.task}`, {
        type: 'REJECTED',
        rejection: { kind: 'red', command: 'review', output: 'The reviewer said no.' },
      }),
    ),
    nameReview: assign({ id: ({ event }) => event.facts.freeId }),
  },
}).createMachine({
  id: 'review',
  context: ({ input }) => ({ ...input, id: null }),
  initial: 'scanning',
  states: {
    scanning: {
      entry: 'scan',
      on: {
        SCANNED: [
          { guard: 'isRisky', target: 'waiting', actions: ['nameReview', 'askForReview'] },
          { target: 'over', actions: 'pass' },
        ],
        SETTLED: { guard: 'isMoot', target: 'over', actions: 'abandon' },
      },
    },
    waiting: {
      after: { 7200000: { target: 'over', actions: ['withdraw', 'sendBack'] } },
      on: {
        SETTLED: [
          { guard: 'isMoot', target: 'over', actions: 'withdraw' },
          { guard: 'isApproved', target: 'over', actions: 'pass' },
          { guard: 'isRefused', target: 'over', actions: ['withdraw', 'sendBack'] },
        ],
      },
    },
    over: { type: 'final' },
  },
});

function specOf(id) {
  return {
    ...{ id, subject: 'Review', description: 'Review it.', role: 'reviewer', readOnly: true },
    ...{ blockedBy: [], check: null, wakeLead: false, size: 1 },
  };
}

function facts(view, { task, id }) {
  const earlier = view.under('#task').filter((one) => one.startsWith(`task:review-${task}-`));

  return {
    isAwaited: view.actor(`task:${task}`).value.integrating === 'reviewing',
    review: view.actor(`task:${id}`)?.value ?? null,
    freeId: `review-${task}-${earlier.length + 1}`,
  };
}

/** It lacks the definition of `review.diff`. */
export const unfinished = withChart(
  'review',
  { machine: review, facts, transient: true },
  withChart('task', task),
);

export const reviewed = withEffect(
  'review.diff',
  {
    run: () => ({ type: 'SCANNED', risky: true }),
    samples: [
      { type: 'SCANNED', risky: true },
      { type: 'SCANNED', risky: false },
    ],
  },
  unfinished,
);
