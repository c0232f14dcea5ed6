import { assertEvent, setup } from 'xstate';
import { at, LEAD, RUNTIME } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import {
  answer,
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  refuse,
  reply,
  send,
  spawn,
  start,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { headline } from '../shared/text.ts';
import type { Chosen } from '../shared/with-event.ts';
import { leaseOf } from './select.ts';
import type { TaskContext, TaskEvent, TaskInput } from './types.ts';
import * as wording from './wording.ts';

const RETRIES = 2;

type Amendment = Signal<'AMEND' | 'RETRY' | 'RELEASE'>;
type Refusable = Signal<'CLAIM' | 'COMPLETE' | 'RETRY'>;

/** Why the task is in `rejected`, which it leaves in the step that brought it there. */
function verdictOf(event: TaskEvent): string {
  assertEvent(event, ['COMMITTED', 'REJECTED']);
  return wording.verdict(event, event.facts.ownFile);
}

export function about({ id, owner }: TaskContext) {
  return { from: owner ?? RUNTIME, task: id };
}

function tellOwner({ owner, ownerLeft }: TaskContext, signal: Parameters<typeof send>[1]) {
  return owner && !ownerLeft ? [send(at.member(owner), signal)] : [];
}

export const taskSetup = setup({
  types: {
    input: {} as TaskInput,
    context: {} as TaskContext,
    events: {} as TaskEvent,
    emitted: {} as Directive,
  },

  guards: {
    prerequisitesAreCompleted: ({ event }) => event.facts.prerequisites === 'completed',
    aPrerequisiteIsLost: ({ event }) => event.facts.prerequisites === 'lost',
    isDeeper: ({ context }, { depth }: Signal<'DEEPEN'>) => depth > context.depth,
    hasARetryLeft: ({ context }) => context.retries < RETRIES,

    claimantHasTheRole: ({ context }, { claimant }: Signal<'CLAIM'>) =>
      context.role === null || context.role === claimant.role,
    claimantHasTheAccess: ({ context }, { claimant }: Signal<'CLAIM'>) =>
      context.readOnly || !claimant.readOnly,
    claimantIsFree: ({ event }) => event.facts.claimantIsFree,
    claimantMustPlan: (_, { claimant }: Signal<'CLAIM'>) => claimant.requirePlan,

    isReadOnly: ({ context }) => context.readOnly,
    isFromTheOwner: ({ context }, { caller }: Signal<'COMPLETE' | 'FAIL'>) =>
      caller.agent === context.owner,
    isBesideAFailure: (_, { besideAFailure = false }: Signal<'COMPLETE'>) => besideAFailure,
    ownerHasUnreadOrders: ({ event }) => event.facts.hasUnreadOrders,
    planGateIsOpen: ({ event }) => event.facts.gateIsOpen,

    isWorthMerging: ({ context }, { submission }: Signal<'COMMITTED'>) => {
      if (submission.kind !== 'committed') return false;

      // An empty diff goes back once. An author who insists may be right that nothing is needed.
      return submission.files.length > 0 || context.failedTries > 0;
    },
    needsConfirming: (_, { submission }: Signal<'COMMITTED'>) => submission.kind === 'unconfirmed',
    worktreeIsLost: ({ event }) => event.type === 'COMMITTED' && event.submission.kind === 'lost',
    ranIntoAConflict: (_, { rejection }: Signal<'REJECTED'>) => rejection.kind === 'conflict',
    wasStopped: (_, { rejection }: Signal<'REJECTED'>) => rejection.kind === 'stopped',
    hasATryLeft: ({ context, event }) => context.failedTries < event.facts.tries,
    ownerHasLeft: ({ context }) => context.ownerLeft,
    isToFail: ({ context }) => context.fate === 'fail',
    isToBeCancelled: ({ context }) => context.fate === 'cancel',
  },

  delays: { timeForOneTry: ({ event }) => event.facts.timeoutMs ?? Infinity },

  actions: {
    tellDependents: outbox(({ event }) =>
      event.facts.dependents.map((task) => send(task, { type: 'PREREQUISITE_CHANGED' })),
    ),
    deepen: assign({ depth: (_, { depth }: Signal<'DEEPEN'>) => depth }),
    deepenPrerequisites: outbox(({ context: { blockedBy, depth, size } }) =>
      blockedBy.map((id) => send(at.task(id), { type: 'DEEPEN', depth: depth + size })),
    ),

    addPrerequisites: assign({
      blockedBy: ({ context }, { changes }: Amendment) => [
        ...new Set([...context.blockedBy, ...changes.addBlockedBy]),
      ],
    }),
    rewrite: outbox(({ context: { id }, event }, { changes: { description } }: Amendment) =>
      description ? keep('task', { ...event.facts.texts, description }, id) : [],
    ),
    confirm: outbox(
      ({ context }, { caller }: Signal<'AMEND' | 'RETRY' | 'RELEASE' | 'CANCEL_TASK' | 'FAIL'>) =>
        answer(caller, { task: context.id, accepted: true }),
    ),
    countRetry: assign({ retries: ({ context }) => context.retries + 1, failedTries: 0, spent: 0 }),
    countSpend: assign({ spent: ({ context }, { usd }: Signal<'CHARGE'>) => context.spent + usd }),
    refuse: outbox(
      ({ context }, { event, choice }: Chosen<Refusable, keyof typeof wording.REFUSALS>) =>
        refuse(event.caller, wording.REFUSALS[choice](context)),
    ),

    grantLease: assign(({ context }, { claimant }: Signal<'CLAIM'>) => {
      const { name, slot } = claimant;
      return { owner: name, slot, attempt: context.attempt + 1, ownerLeft: false, fate: null };
    }),
    spawnGate: outbox(({ context: { id, attempt }, event }, { claimant }: Signal<'CLAIM'>) =>
      spawn(at.planGate(id), {
        task: id,
        attempt,
        owner: claimant.name,
        reviewer: event.facts.reviewer,
      }),
    ),
    requirePlan: outbox(({ context }) => send(at.planGate(context.id), { type: 'OPEN' })),
    announceClaim: outbox(({ context, event }) => {
      const { id, attempt } = context;
      const { subject } = event.facts.texts;

      return [
        ...tellOwner(context, { type: 'ASSIGNED', task: id }),
        send(at.run, { type: 'PROGRESS' }),
        publish({ type: 'task_started', ...about(context), subject, attempt }),
      ];
    }),
    openLease: outbox(({ context, event }) =>
      start({ kind: 'lease.open', lease: leaseOf(context), tip: event.facts.tip }),
    ),
    handOverLease: outbox(({ context }) => tellOwner(context, { type: 'LEASED' })),

    // The interruption drops the rest of the owner's batch, which counts on files that are gone.
    warnOfLostWork: outbox(({ context }) =>
      tellOwner(context, {
        type: 'MAIL',
        draft: { type: 'error', from: RUNTIME, task: context.id, content: wording.REBUILT },
        interrupt: true,
      }),
    ),

    takeSubmission: assign({ waiter: (_, { caller }: Signal<'COMPLETE'>) => caller }),
    keepResult: outbox(({ context }, { result, commitMessage }: Signal<'COMPLETE'>) => [
      keep('result', result, context.id),
      ...(commitMessage ? [keep('commitMessage', commitMessage, context.id)] : []),
    ]),
    commitWork: outbox(({ context }) => [
      start({ kind: 'lease.commit', lease: leaseOf(context) }),
      publish({ type: 'task_submitted', ...about(context) }),
    ]),
    noteCommit: assign({
      commit: (_, outcome: Signal<'COMMITTED' | 'LANDED'>) => {
        if (outcome.type === 'LANDED') return outcome.commit;
        return outcome.submission.kind === 'committed' ? outcome.submission.commit : null;
      },
    }),

    forgetCommit: assign({ commit: null }),
    countFailedTry: assign({ failedTries: ({ context }) => context.failedTries + 1 }),
    recordRejection: outbox(({ context, event }) => {
      const reason = verdictOf(event);
      // The first words of a check's output seldom say why it failed.
      const [verdict = ''] = reason.split('\n', 1);

      return [
        keep('trouble', reason, context.id),
        publish({ type: 'task_rejected', ...about(context), reason: headline(verdict) }),
      ];
    }),
    bringInTip: outbox(({ context, event }) =>
      start({ kind: 'lease.sync', lease: leaseOf(context), tip: event.facts.tip }),
    ),
    returnToAuthor: outbox(
      ({ context: { waiter, failedTries }, event }, synced: Signal<'SYNCED'>) => {
        const text = wording.rework(event.facts.trouble, synced, event.facts.tries - failedTries);
        return waiter ? reply(waiter, text, true) : [];
      },
    ),
    giveLastVerdict: outbox(({ context: { waiter }, event }) =>
      waiter ? reply(waiter, verdictOf(event), true) : [],
    ),
    forgetWaiter: assign({ waiter: null }),

    recordReason: outbox(({ context }, { reason }: Signal<'FAIL' | 'ABANDON'>) =>
      keep('trouble', reason, context.id),
    ),
    recordTimeout: outbox(({ context }) => keep('trouble', wording.OUT_OF_TIME, context.id)),
    setFate: assign((_, fate: NonNullable<TaskContext['fate']>) => ({ fate })),
    revokeLease: outbox(({ context }) => [
      ...tellOwner(context, { type: 'LEASE_REVOKED', reason: wording.revoked(context) }),
      start({ kind: 'lease.close', lease: context.readOnly ? null : leaseOf(context) }),
    ]),
    closeGate: outbox(({ context }) => send(at.planGate(context.id), { type: 'CLOSE' })),
    noteSavedWork: assign({
      savedRef: ({ context, event }) => {
        assertEvent(event, 'LEASE_CLOSED');
        return event.savedRef ?? context.savedRef;
      },
    }),
    letOwnerGo: outbox(({ context }) => tellOwner(context, { type: 'TASK_ENDED' })),
    markOwnerLeft: assign({ ownerLeft: true, waiter: null }),
    announceReturn: outbox(({ context }) =>
      publish({ type: 'task_returned', ...about(context), saved: context.savedRef }),
    ),
    clearOwner: assign({ owner: null, commit: null }),
    forgetFailures: assign({ fate: null, retries: 0 }),

    announceResult: outbox(({ context, event }) => {
      if (event.type === 'UNDO_REFUSED') return [];

      const { id, waiter, commit, wakeLead } = context;
      const said = event.type === 'COMPLETE' ? event.result : event.facts.result;
      const caveat = event.type === 'LANDED' ? event.caveat : null;
      const result = caveat ? wording.withCaveat(said, caveat) : said;
      const priority = wakeLead ? 'urgent' : undefined;

      return [
        ...(caveat ? [keep('result', result, id)] : []),
        ...(waiter ? [answer(waiter, { completed: id, commit, note: caveat?.text })] : []),
        publish({
          type: 'task_result',
          ...about(context),
          result,
          commit,
          ...(caveat?.isUnchecked && { unchecked: true }),
          ...(context.isEmpty && { unchanged: true }),
        }),
        mail(LEAD, { type: 'result', ...about(context), content: result, priority }),
        send(at.run, { type: 'PROGRESS' }),
      ];
    }),
    announceFailure: outbox(({ context, event: { facts } }) => [
      publish({ type: 'task_failed', ...about(context), reason: facts.trouble }),
      mail(LEAD, {
        type: 'error',
        ...about(context),
        content: wording.failure(context, facts.trouble),
      }),
      send(at.run, { type: 'PROGRESS' }),
    ]),
    announce: outbox(({ context }, type: 'task_skipped' | 'task_cancelled') =>
      publish({ type, ...about(context) }),
    ),
  },
});
