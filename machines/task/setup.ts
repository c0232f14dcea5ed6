import { assign, setup } from 'xstate';
import { at, LEAD, RUNTIME } from '../shared/addresses.ts';
import {
  answer,
  as,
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
import { headline } from '../shared/text.ts';
import { leaseOf } from './select.ts';
import type { TaskContext, TaskEvent, TaskInput } from './types.ts';
import * as wording from './wording.ts';

const RETRIES = 2;

function about({ id, owner }: TaskContext) {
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
    isDeeper: ({ context, event }) => as(event, 'DEEPEN').depth > context.depth,
    hasARetryLeft: ({ context }) => context.retries < RETRIES,

    claimantHasTheRole: ({ context, event }) =>
      context.role === null || context.role === as(event, 'CLAIM').claimant.role,
    claimantHasTheAccess: ({ context, event }) =>
      context.readOnly || !as(event, 'CLAIM').claimant.readOnly,
    claimantIsFree: ({ event }) => event.facts.claimantIsFree,
    claimantMustPlan: ({ event }) => as(event, 'CLAIM').claimant.requirePlan,

    isReadOnly: ({ context }) => context.readOnly,
    isFromTheOwner: ({ context, event }) =>
      as(event, 'COMPLETE', 'FAIL').caller.agent === context.owner,
    planGateIsOpen: ({ event }) => event.facts.gateIsOpen,

    isWorthMerging: ({ context, event }) => {
      const { submission } = as(event, 'COMMITTED');
      if (submission.kind !== 'committed') return false;

      // An empty diff goes back once. An author who insists may be right that nothing is needed.
      return submission.files.length > 0 || (!context.mustChange && context.failedTries > 0);
    },
    worktreeIsLost: ({ event }) => event.type === 'COMMITTED' && event.submission.kind === 'lost',
    ranIntoAConflict: ({ event }) => as(event, 'REJECTED').rejection.kind === 'conflict',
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
    deepen: assign({ depth: ({ event }) => as(event, 'DEEPEN').depth }),
    deepenPrerequisites: outbox(({ context: { blockedBy, depth, size } }) =>
      blockedBy.map((id) => send(at.task(id), { type: 'DEEPEN', depth: depth + size })),
    ),

    addPrerequisites: assign({
      blockedBy: ({ context, event }) => [
        ...new Set([
          ...context.blockedBy,
          ...as(event, 'AMEND', 'RETRY', 'RELEASE').changes.addBlockedBy,
        ]),
      ],
    }),
    rewrite: outbox(({ context: { id }, event }) => {
      const { description } = as(event, 'AMEND', 'RETRY', 'RELEASE').changes;
      return description ? keep('task', { ...event.facts.texts, description }, id) : [];
    }),
    confirm: outbox(({ context, event }) => {
      const { caller } = as(event, 'AMEND', 'RETRY', 'RELEASE', 'CANCEL_TASK', 'FAIL');
      return answer(caller, { task: context.id, accepted: true });
    }),
    countRetry: assign({ retries: ({ context }) => context.retries + 1, failedTries: 0, spent: 0 }),
    countSpend: assign({ spent: ({ context, event }) => context.spent + as(event, 'CHARGE').usd }),
    refuse: outbox(({ context, event }, reason: keyof typeof wording.REFUSALS) =>
      refuse(as(event, 'CLAIM', 'COMPLETE', 'RETRY').caller, wording.REFUSALS[reason](context)),
    ),

    grantLease: assign(({ context, event }) => {
      const { name, slot } = as(event, 'CLAIM').claimant;
      return { owner: name, slot, attempt: context.attempt + 1, ownerLeft: false, fate: null };
    }),
    spawnGate: outbox(({ context: { id, attempt }, event }) =>
      spawn(at.planGate(id), {
        task: id,
        attempt,
        owner: as(event, 'CLAIM').claimant.name,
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

    takeSubmission: assign({ waiter: ({ event }) => as(event, 'COMPLETE').caller }),
    keepResult: outbox(({ context, event }) =>
      keep('result', as(event, 'COMPLETE').result, context.id),
    ),
    commitWork: outbox(({ context }) => [
      start({ kind: 'lease.commit', lease: leaseOf(context) }),
      publish({ type: 'task_submitted', ...about(context) }),
    ]),
    noteCommit: assign({
      commit: ({ event }) => {
        if (event.type === 'LANDED') return event.commit;

        const { submission } = as(event, 'COMMITTED');
        return submission.kind === 'committed' ? submission.commit : null;
      },
    }),

    forgetCommit: assign({ commit: null }),
    countFailedTry: assign({ failedTries: ({ context }) => context.failedTries + 1 }),
    recordRejection: outbox(({ context, event }) => {
      const reason = wording.verdict(as(event, 'COMMITTED', 'REJECTED'));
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
    returnToAuthor: outbox(({ context: { waiter, failedTries }, event }) => {
      const { conflicts } = as(event, 'SYNCED');
      const text = wording.rework(event.facts.trouble, conflicts, event.facts.tries - failedTries);
      return waiter ? reply(waiter, text, true) : [];
    }),
    giveLastVerdict: outbox(({ context: { waiter }, event }) =>
      waiter ? reply(waiter, wording.verdict(as(event, 'COMMITTED', 'REJECTED')), true) : [],
    ),
    forgetWaiter: assign({ waiter: null }),

    recordReason: outbox(({ context, event }) =>
      keep('trouble', as(event, 'FAIL', 'ABANDON').reason, context.id),
    ),
    recordTimeout: outbox(({ context }) => keep('trouble', wording.OUT_OF_TIME, context.id)),
    setFate: assign((_, fate: NonNullable<TaskContext['fate']>) => ({ fate })),
    revokeLease: outbox(({ context }) => [
      ...tellOwner(context, { type: 'LEASE_REVOKED', reason: wording.revoked(context) }),
      start({ kind: 'lease.close', lease: context.readOnly ? null : leaseOf(context) }),
    ]),
    closeGate: outbox(({ context }) => send(at.planGate(context.id), { type: 'CLOSE' })),
    noteSavedWork: assign({
      savedRef: ({ context, event }) => as(event, 'LEASE_CLOSED').savedRef ?? context.savedRef,
    }),
    letOwnerGo: outbox(({ context }) => tellOwner(context, { type: 'TASK_ENDED' })),
    markOwnerLeft: assign({ ownerLeft: true, waiter: null }),
    announceReturn: outbox(({ context }) =>
      publish({ type: 'task_returned', ...about(context), saved: context.savedRef }),
    ),
    clearOwner: assign({ owner: null, commit: null }),

    announceResult: outbox(({ context, event }) => {
      const { id, waiter, commit, wakeLead } = context;
      const result = event.type === 'COMPLETE' ? event.result : event.facts.result;
      const priority = wakeLead ? 'urgent' : undefined;

      return [
        ...(waiter ? [answer(waiter, { completed: id, commit })] : []),
        publish({ type: 'task_result', ...about(context), result, commit }),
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
