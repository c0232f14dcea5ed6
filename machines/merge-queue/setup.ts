import { assign, raise, setup } from 'xstate';
import { at, LEAD, RUNTIME } from '../shared/addresses.ts';
import {
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  send,
  start,
  startOnce,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { addsFailures, newFailures } from './ratchet.ts';
import { announce, commitUnderCheck, keepStanding, reject, tipCheckOf } from './reports.ts';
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
    tipStaysGreen: ({ event: { facts } }, checked: Checked) =>
      facts.tip?.passed === false || !makesTheTipWorse(checked, facts.tip),
    redTipGetsNoWorse: ({ event: { facts } }, checked: Checked) =>
      facts.tip?.passed !== false || !makesTheTipWorse(checked, facts.tip),
    baseTestsStillPass: (_, checked: Checked) => !weakensTests(checked),
    failsAnew: ({ event }, { run }: Checked) => run !== null && addsFailures(run, event.facts.tip),
    hasSeveralSuspects: ({ context }) => context.batch.length > 1,
    timedOut: (_, { run, failure, restored }: Checked) =>
      [run, failure, restored].some((report) => report?.timedOut),
    timedOutBefore: ({ context }) => isSuspect(context),
    checksMayDelayTheStop: ({ context, event }) => context.stop === null && event.facts.hasChecks,
    stopIsOverdue: ({ context }) => context.stop === 'overdue',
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

    takeBatch: assign({ batch: ({ event }) => event.facts.waiting }),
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
    returnToAuthor: outbox(({ context, event }, checked: Checked) =>
      reject(context.batch, rejectionOf(checked, event.facts.tip)),
    ),

    keepCandidateStanding: outbox(({ context }, checked: Checked) => [
      ...keepStanding(checked, false),
      ...(checked.testChanges
        ? [keep('testChanges', checked.testChanges, String(context.testChanges))]
        : []),
    ]),
    noteCandidateCheck: assign(({ context, event: { facts } }, checked: Checked) => {
      const testChanges = context.testChanges + (checked.testChanges ? 1 : 0);
      return {
        testChanges,
        candidateCheck: tipCheckOf(checked, facts, testChanges === 0),
        caveat: caveatOf(checked, facts.tip),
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
      suspects: context.suspects.filter((id) => !context.batch.some(({ task }) => task === id)),
    })),
    dropBatch: assign({
      batch: [],
      candidate: '',
      candidateCheck: null,
      caveat: null,
      doubted: null,
    }),

    markStop: assign((_, stop: 'due' | 'overdue') => ({ stop })),
    startGrace: raise({ type: 'OUT_OF_TIME' } as MergeQueueEvent, { delay: 'grace', id: 'grace' }),
    abandon: outbox(() => ({ type: 'abandon' })),
    returnUnchecked: outbox(({ event }) => reject(event.facts.waiting, { kind: 'stopped' })),
  },
});
