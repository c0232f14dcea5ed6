import { cancel, raise, setup } from 'xstate';
import { at, LEAD, RUNTIME, USER } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import {
  answer,
  type Directive,
  forget,
  keep,
  mail,
  outbox,
  publish,
  refuse,
  send,
  start,
  startOnce,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { addsFailures, newFailures, together } from './compare.ts';
import { announce, commitUnderCheck, keepStanding, reject, tipCheckOf } from './reports.ts';
import * as requests from './requests.ts';
import type { MergeQueueContext, MergeQueueEvent } from './types.ts';
import {
  caveatOf,
  confirmed,
  makesTheTipWorse,
  rejectionOf,
  standingOf,
  weakensTests,
} from './verdict.ts';
import { baseChecked, NO_LONGER_ALLOWED } from './wording.ts';

/** Bounds the size of a snapshot, and how many submissions one red check holds up. */
export const LARGEST_BATCH = 64;

type Checked = Signal<'CHECKED'>;

function modelChecksOf({ context, event }: { context: MergeQueueContext; event: MergeQueueEvent }) {
  return event.facts.modelChecks
    .filter((check) => context.batch.some(({ task }) => task === check.task))
    .map(({ command }) => command);
}

/** What a candidate is held to. Failures that the user's own commits bring are nobody's fault. */
function standardFor({ event }: { event: MergeQueueEvent }, { base }: Checked) {
  return together(event.facts.tip, base);
}

function isSuspect({ batch, suspects }: MergeQueueContext): boolean {
  return batch.some(({ task }) => suspects.includes(task));
}

export const mergeQueueSetup = setup({
  types: {
    input: {} as { tip: string },
    context: {} as MergeQueueContext,
    events: {} as MergeQueueEvent,
    emitted: {} as Directive,
  },

  guards: {
    runIsActive: ({ event }) => event.facts.runIsActive,
    tipIsUnchecked: ({ context, event: { facts } }) =>
      facts.check !== null && (facts.check !== context.tipCheck?.command || !facts.tip),
    finalVerdictIsDue: ({ context, event: { facts } }) =>
      facts.verdictIsDue && facts.check !== null && !context.tipCheck?.isFinal,
    tipIsRed: ({ context }) => context.tipCheck?.passed === false,
    hasSubmissions: ({ event }) => event.facts.waiting.length > 0,
    moreAreComing: ({ event }) => event.facts.moreAreComing,
    mergedSomething: (_, { merged }: Signal<'MERGED'>) => merged.length > 0,
    aModelNamedACheck: (args) => modelChecksOf(args).length > 0,
    rulesAllowTheChecks: (_, { forbidden }: Signal<'CHECKS_JUDGED'>) => forbidden === null,
    attemptsAreCurrent: ({ event }) => event.facts.batchIsCurrent,
    taskChecksPassed: (_, { failure }: Signal<'CHECKED'>) => failure === null,
    tipStaysGreen: (args, checked: Checked) =>
      args.event.facts.tip?.passed === false ||
      !makesTheTipWorse(checked, standardFor(args, checked)),
    redTipGetsNoWorse: (args, checked: Checked) =>
      args.event.facts.tip?.passed !== false ||
      !makesTheTipWorse(checked, standardFor(args, checked)),
    baseTestsStillPass: (_, checked: Checked) => !weakensTests(checked),
    failsAnew: ({ event }, { run }: Checked) => run !== null && addsFailures(run, event.facts.tip),
    hasSeveralSuspects: ({ context }) => context.batch.length > 1,
    timedOut: (_, { run, failure, restored }: Checked) =>
      [run, failure, restored].some((report) => report?.timedOut),
    timedOutBefore: ({ context }) => isSuspect(context),
    checksMayDelayTheStop: ({ context, event }) => context.stop === null && event.facts.hasChecks,
    stopIsOverdue: ({ context }) => context.stop === 'overdue',

    isTheUser: (_, { caller }: Signal<'CATCH_UP'>) => caller.agent === USER,
    runIsClosing: ({ event }) => event.facts.runIsClosing,
    catchUpWaits: ({ context }) => Boolean(context.catchUp),
    undoWaits: ({ event }) => event.facts.toUndo !== null,
    isCatchingUp: ({ context }) => context.request?.kind === 'catch-up',
    isUndoing: ({ context }) => context.request?.kind === 'undo',
    catchUpIsInHand: ({ event }) =>
      event.facts.catchUpTasks?.open.some(({ isInHand }) => isInHand) ?? false,
    hasACandidate: (_, { result }: Signal<'COMPARED' | 'REVERTED'>) => 'candidate' in result,
    hasAConflict: (_, { result }: Signal<'COMPARED'>) => result.kind === 'conflict',
  },

  delays: { grace: ({ event }) => event.facts.graceMs },

  actions: {
    checkTip: outbox(({ context: { tip, doubted }, event }) => {
      const fromScratch = doubted !== null || event.facts.verdictIsDue;
      return start({ kind: 'merge.check', commit: tip, tasks: null, fromScratch });
    }),
    noteTipCheck: assign({
      tipCheck: ({ event: { facts } }, seen: Checked) => {
        const checked = confirmed(seen, facts.firstLook);
        const base = facts.tipIsTheBase ? (checked.run ?? undefined) : facts.base;
        return tipCheckOf(checked, { ...facts, base }, true);
      },
    }),
    keepTipStanding: outbox(({ event }, checked: Checked) =>
      keepStanding(confirmed(checked, event.facts.firstLook), event.facts.tipIsTheBase),
    ),
    forgetTipCheck: assign({ tipCheck: null }),
    // The final verdict is no news of the base. The run tells of that one, if it is bad.
    tellLead: outbox(({ context, event: { facts } }, checked: Checked) => {
      const { run } = confirmed(checked, facts.firstLook);
      if (!run || !facts.hasModelLead || context.tipCheck?.command === run.command) return [];

      return mail(LEAD, { type: 'base_checked', from: RUNTIME, content: baseChecked(run) });
    }),
    announceChecks: outbox(({ context }, { run, failure, restored }: Checked) =>
      [run, failure, restored].flatMap((report) => (report ? announce(context, report) : [])),
    ),
    doubt: assign({ doubted: (_, { run, failure }: Checked) => (failure ?? run)?.command ?? '' }),
    keepFirstLook: outbox((_, { run }: Checked) =>
      run ? keep('standing', standingOf(run), 'doubted') : [],
    ),
    announceFlakyTests: outbox(
      (
        {
          context: { tip },
          event: {
            facts: { firstLook },
          },
        },
        { run }: Checked,
      ) => {
        const differs =
          run &&
          firstLook &&
          newFailures(run, firstLook).length + newFailures(firstLook, run).length > 0;
        return differs
          ? publish({ type: 'check_flaked', from: RUNTIME, commit: tip, command: run.command })
          : [];
      },
    ),
    forgetDoubt: assign({ doubted: null }),
    announceFlake: outbox(({ context }) =>
      context.doubted === null
        ? []
        : publish({
            type: 'check_flaked',
            from: RUNTIME,
            commit: commitUnderCheck(context),
            command: context.doubted,
          }),
    ),

    takeBatch: assign(({ event: { facts } }) => ({
      batch: facts.waiting,
      incoming: facts.waitingIncoming,
    })),
    merge: outbox(({ context: { tip, batch } }) =>
      start({ kind: 'merge.build', tip, submissions: batch }),
    ),
    returnConflicts: outbox((_, { conflicts }: Signal<'MERGED'>) =>
      conflicts.map(({ task, files }) =>
        send(at.task(task), { type: 'REJECTED', rejection: { kind: 'conflict', files } }),
      ),
    ),
    noteCandidate: assign(({ context }, { candidate, merged }: Signal<'MERGED'>) => ({
      candidate,
      batch: context.batch.filter(({ task }) => merged.includes(task)),
    })),

    judgeChecks: outbox((args) => start({ kind: 'merge.judge', commands: modelChecksOf(args) })),
    returnForbidden: outbox(({ context }, { forbidden }: Signal<'CHECKS_JUDGED'>) => {
      const report = { command: forbidden ?? '', passed: false, output: NO_LONGER_ALLOWED };
      const { command, output } = report;
      return [
        announce(context, report),
        ...reject(context.batch, { kind: 'red', command, output }),
      ];
    }),

    // A later owner may have other rules, so a model's check does not simply run again after a crash.
    checkCandidate: outbox((args) => {
      const { candidate: commit, batch, doubted } = args.context;
      const effect = {
        kind: 'merge.check' as const,
        commit,
        tasks: batch.map(({ task }) => task),
        fromScratch: doubted !== null || isSuspect(args.context),
      };
      return modelChecksOf(args).length > 0 ? startOnce(effect) : start(effect);
    }),
    halveBatch: assign({ batchLimit: ({ context }) => Math.ceil(context.batch.length / 2) }),
    restoreBatchLimit: assign({ batchLimit: LARGEST_BATCH }),
    suspectBatch: assign({
      suspects: ({ context: { suspects, batch } }) => [
        ...new Set([...suspects, ...batch.map(({ task }) => task)]),
      ],
    }),
    returnToAuthor: outbox((args, checked: Checked) =>
      reject(args.context.batch, rejectionOf(checked, standardFor(args, checked))),
    ),

    keepCandidateStanding: outbox(({ context }, checked: Checked) => [
      // A catch-up that passes leaves nothing to inherit.
      ...keepStanding(checked, Boolean(context.incoming)),
      ...(checked.testChanges
        ? [keep('testChanges', checked.testChanges, String(context.testChanges))]
        : []),
    ]),
    noteCandidateCheck: assign(({ context, event: { facts } }, checked: Checked) => {
      const testChanges = context.testChanges + (checked.testChanges ? 1 : 0);
      return {
        testChanges,
        candidateCheck: tipCheckOf(checked, facts, testChanges === 0),
        caveat: caveatOf(checked, together(facts.tip, checked.base)),
      };
    }),
    land: outbox(({ context: { tip, candidate, batch } }) => [
      ...batch.map(({ task }) => send(at.task(task), { type: 'LANDING' })),
      start({ kind: 'merge.land', old: tip, next: candidate }),
    ]),
    completeTasks: outbox(({ context: { candidate, batch, caveat } }) =>
      batch.map(({ task }) => send(at.task(task), { type: 'LANDED', commit: candidate, caveat })),
    ),
    advanceTip: assign(({ context }) => ({
      tip: context.candidate,
      tipCheck: context.candidateCheck,
      testsAt: context.incoming?.testsAt ?? context.testsAt,
      suspects: context.suspects.filter((id) => !context.batch.some(({ task }) => task === id)),
    })),
    dropBatch: assign({
      batch: [],
      candidate: '',
      candidateCheck: null,
      caveat: null,
      doubted: null,
      request: null,
      incoming: null,
    }),

    noteCatchUp: assign({ catchUp: (_, { from }: Signal<'CATCH_UP'>) => ({ from }) }),
    acknowledge: outbox((_, { caller }: Signal<'CATCH_UP'>) => answer(caller, { accepted: true })),
    refuseCatchUp: outbox(({ event }, { caller }: Signal<'CATCH_UP'>) =>
      refuse(caller, requests.whyNoCatchUp(event.facts)),
    ),
    compare: outbox(({ context: { tip, catchUp } }) =>
      start({ kind: 'merge.catchUp', tip, from: catchUp?.from ?? null }),
    ),
    takeCatchUp: assign({ catchUp: null, request: { kind: 'catch-up' } }),
    takeUndo: assign({
      request: ({ event }) => ({ kind: 'undo', task: event.facts.toUndo ?? '' }),
    }),
    revert: outbox(({ context: { tip }, event }) =>
      start({ kind: 'merge.revert', tip, task: event.facts.toUndo ?? '' }),
    ),
    takeCandidate: assign((_, { result }: Signal<'COMPARED' | 'REVERTED'>) => ({
      candidate: 'candidate' in result ? result.candidate : '',
      incoming: 'incoming' in result ? result.incoming : null,
    })),
    grantRevertedFiles: outbox(({ context }, reverted: Signal<'REVERTED'>) =>
      requests.grantRevertedFiles(context, reverted),
    ),
    reportNoCatchUp: outbox(({ event }, compared: Signal<'COMPARED'>) =>
      requests.reportNoCatchUp(event.facts, compared),
    ),
    makeCatchUpTask: outbox(({ context, event }, cause: Signal<'COMPARED' | 'CHECKED'>) =>
      requests.makeCatchUpTask(context, event.facts, cause),
    ),
    refuseUndo: outbox(({ context, event }) => requests.refuseUndo(context, event)),
    completeRequest: outbox(({ context, event }) => requests.complete(context, event.facts)),
    dropCatchUp: assign({ catchUp: null }),

    reopen: assign(({ context: { tipCheck } }) => ({
      stop: null,
      tipCheck: tipCheck && { ...tipCheck, isFinal: false },
    })),
    cancelGrace: cancel('grace'),
    forgetBaseCheck: outbox((_, { hasNewMeans }: Signal<'REOPEN'>) =>
      hasNewMeans ? forget('standing', 'base') : [],
    ),

    markStop: assign((_, stop: 'due' | 'overdue') => ({ stop })),
    startGrace: raise({ type: 'OUT_OF_TIME' } as MergeQueueEvent, { delay: 'grace', id: 'grace' }),
    abandon: outbox(() => ({ type: 'abandon' })),
    returnUnchecked: outbox(({ event }) => reject(event.facts.waiting, { kind: 'stopped' })),
  },
});
