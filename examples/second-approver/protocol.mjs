// A second teammate must approve each hand-in. Try it with:
//   partitur run "GOAL. Include a read-only teammate with the role reviewer." --team 3 --protocol protocol.mjs
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import {
  all,
  at,
  extendMachine,
  find,
  isIn,
  keep,
  LEAD,
  noteOf,
  OUTSIDE,
  outbox,
  send,
  spawn,
  start,
  taskMachine,
  the,
  withChart,
  withEffect,
  withEvent,
} from 'partitur/machines';
import { assign, createMachine } from 'xstate';

const LONGEST_DIFF = 40_000;

const NO_REVIEWER =
  'Each hand-in needs approval. Add a read-only teammate with the role "reviewer", then retry the task.';

/** The board takes changes from the Lead and the user alone, so reviews are filed in the Lead's name. */
const caller = { agent: LEAD, replyTo: OUTSIDE, call: 'review' };

// 1. A new state. Committed work waits there, and only then joins the merge queue.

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
                one.target === 'queued' ? { ...one, target: 'in_review' } : one,
              ),
            },
          },
          in_review: {
            description: 'A second teammate reads the change.',
            tags: 'restorable',
            entry: 'openReview',
            exit: 'closeReview',
            on: {
              APPROVED: 'queued',
              REJECTED: { target: 'rejected', actions: 'countFailedTry' },
              ABANDON: {
                target: '#task.releasing',
                actions: [withEvent('recordReason'), { type: 'setFate', params: 'fail' }],
              },
            },
          },
        },
      },
    },
  },
  {
    actions: {
      openReview: outbox(({ context: { id, commit } }) => [
        spawn(`review:${id}`, { task: id, commit }),
        send(`review:${id}`, { type: 'OPEN' }),
      ]),
      closeReview: outbox(({ context }) => send(`review:${context.id}`, { type: 'CLOSE' })),
    },
  },
);

// 2. A chart of our own. It puts a task for a reviewer on the board, and passes on what becomes of it.

const review = createMachine({
  id: 'review',
  description:
    "One hand-in's review. To complete its task approves, and to fail it sends the work back.",
  context: ({ input }) => ({ ...input, ticket: null }),
  initial: 'new',
  on: { CLOSE: { target: '.closed', actions: 'withdraw' } },
  states: {
    new: { on: { OPEN: 'diffing' } },
    diffing: {
      entry: 'diff',
      on: { DIFFED: { target: 'waiting', actions: ['noteTicket', 'askReviewer'] } },
    },
    waiting: {
      on: {
        SETTLED: [
          { guard: 'isApproved', actions: 'approve' },
          { guard: 'isTurnedDown', actions: 'sendBack' },
          { guard: 'nobodyCanReview', actions: 'giveUp' },
        ],
      },
    },
    closed: { type: 'final' },
  },
}).provide({
  guards: {
    isApproved: ({ event }) => event.facts.isApproved,
    isTurnedDown: ({ event }) => event.facts.isTurnedDown,
    nobodyCanReview: ({ event }) => !event.facts.hasReviewer,
  },
  actions: {
    diff: outbox(({ context: { commit }, event }) =>
      start({ kind: 'review.diff', tip: event.facts.tip, commit }),
    ),
    noteTicket: assign({ ticket: ({ event }) => event.facts.nextTicket }),
    askReviewer: outbox(({ context, event }) => {
      const ticket = {
        id: context.ticket,
        subject: `Review ${context.task}`,
        description: `Approve this change with complete_task, or send it back with fail_task and say why. git_read shows all of commit ${context.commit}.\n\n${event.facts.asked}\n\n${event.diff}`,
        role: 'reviewer',
        readOnly: true,
        ...{ blockedBy: [], check: null, wakeLead: false, size: 1 },
      };
      return send(at.board, { type: 'CREATE_TASKS', tasks: [ticket], forbidden: [], caller });
    }),
    approve: outbox(({ context }) => send(at.task(context.task), { type: 'APPROVED' })),
    sendBack: outbox(({ context, event }) =>
      send(at.task(context.task), {
        type: 'REJECTED',
        rejection: { kind: 'red', command: 'review', output: event.facts.objection },
      }),
    ),
    giveUp: outbox(({ context }) =>
      send(at.task(context.task), { type: 'ABANDON', reason: NO_REVIEWER }),
    ),
    // A ticket that is left open, or failed, would count against the run.
    withdraw: outbox(({ context: { task, ticket } }) =>
      ticket
        ? [
            keep('replacedBy', [task], ticket),
            send(at.task(ticket), { type: 'CANCEL_TASK', caller }),
          ]
        : [],
    ),
  },
});

/** The Lead may have used any id, and its task must not pass for a review. */
function freeTicket(view, number = all(view, 'task').length) {
  return find(view, at.task(`review-${number}`))
    ? freeTicket(view, number + 1)
    : `review-${number}`;
}

/** All that the review's guards and actions know of the rest of the run. */
function facts(view, { task: id, ticket }) {
  const reviewing = find(view, at.task(ticket ?? ''));
  const reviewers = all(view, 'teammate').filter(
    (one) => one.context.role === 'reviewer' && one.context.readOnly && !isIn(one, 'SHUTDOWN'),
  );

  return {
    tip: the(view, 'merge-queue').context.tip,
    asked: noteOf(view, 'task', id).description,
    nextTicket: freeTicket(view),
    hasReviewer: reviewers.length > 0,
    isApproved: isIn(reviewing, 'completed'),
    isTurnedDown: !reviewing || isIn(reviewing, 'failed', 'skipped', 'cancelled'),
    objection: noteOf(view, 'trouble', ticket ?? '') ?? 'The review did not take place.',
  };
}

// 3. An effect: its handler, and what stands in for that in the checker and in generated tests.

const diff = {
  async run({ tip, commit }, { root, signal }) {
    const args = ['diff', '--no-ext-diff', '--no-textconv', '--no-color', `${tip}...${commit}`];
    const options = { cwd: root, signal, maxBuffer: Number.POSITIVE_INFINITY };
    const { stdout } = await promisify(execFile)('git', args, options);

    const cut =
      stdout.length > LONGEST_DIFF ? '\n[The diff goes on. Read the rest with git_read.]' : '';
    return { type: 'DIFFED', diff: stdout.slice(0, LONGEST_DIFF) + cut };
  },
  samples: [{ type: 'DIFFED', diff: '+A line.' }],
};

export default withEffect(
  'review.diff',
  diff,
  withChart('review', { machine: review, facts, transient: true }, withChart('task', task)),
);
