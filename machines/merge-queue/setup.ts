import { assign, setup } from 'xstate';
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
import { clip } from '../shared/text.ts';
import type { CheckReport } from '../shared/work.ts';
import type { MergeQueueContext, MergeQueueEvent } from './types.ts';
import { baseChecked, NO_LONGER_ALLOWED } from './wording.ts';

/** Bounds the size of a snapshot, and how many submissions one red check holds up. */
export const LARGEST_BATCH = 64;

function runCheckOf({ run }: Signal<'CHECKED'>): MergeQueueContext['tipCheck'] {
  return run && { command: run.command, passed: run.passed };
}

function modelChecksOf({ context, event }: { context: MergeQueueContext; event: MergeQueueEvent }) {
  return event.facts.modelChecks
    .filter((check) => context.batch.some(({ task }) => task === check.task))
    .map(({ command }) => command);
}

function announce({ batch, candidate, tip }: MergeQueueContext, report: CheckReport): Directive {
  return publish({
    type: 'check_finished',
    from: RUNTIME,
    commit: batch.length > 0 ? candidate : tip,
    ...report,
    output: clip(report.output, report.passed ? 2_000 : 30_000),
  });
}

function reject({ batch }: MergeQueueContext, { command, output }: Omit<CheckReport, 'passed'>) {
  return batch.map(({ task }) =>
    send(at.task(task), { type: 'REJECTED', rejection: { kind: 'red', command, output } }),
  );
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
      facts.check !== null && facts.check !== context.tipCheck?.command,
    tipIsRed: ({ context }) => context.tipCheck?.passed === false,
    hasSubmissions: ({ event }) => event.facts.waiting.length > 0,
    moreAreComing: ({ event }) => event.facts.moreAreComing,
    mergedSomething: (_, { merged }: Signal<'MERGED'>) => merged.length > 0,
    aModelNamedACheck: (args) => modelChecksOf(args).length > 0,
    rulesAllowTheChecks: (_, { forbidden }: Signal<'CHECKS_JUDGED'>) => forbidden === null,
    attemptsAreCurrent: ({ event }) => event.facts.batchIsCurrent,
    taskChecksPassed: (_, { failure }: Signal<'CHECKED'>) => failure === null,
    // While the tip is red the goal may be to fix it, so the run's check does not bind.
    tipStaysGreen: ({ context }, { run }: Signal<'CHECKED'>) =>
      context.tipCheck?.passed === false || run?.passed !== false,
    hasSeveralSuspects: ({ context }) => context.batch.length > 1,
  },

  actions: {
    checkTip: outbox(({ context }) =>
      start({ kind: 'merge.check', commit: context.tip, tasks: null }),
    ),
    noteTipCheck: assign({ tipCheck: (_, checked: Signal<'CHECKED'>) => runCheckOf(checked) }),
    forgetTipCheck: assign({ tipCheck: null }),
    tellLead: outbox(({ event: { facts } }, { run }: Signal<'CHECKED'>) => {
      if (!run || !facts.hasModelLead) return [];

      return mail(LEAD, { type: 'base_checked', from: RUNTIME, content: baseChecked(run) });
    }),
    announceChecks: outbox(({ context }, { run, failure }: Signal<'CHECKED'>) =>
      [run, failure].flatMap((report) => (report ? announce(context, report) : [])),
    ),
    keepRedOutput: outbox((_, { run }: Signal<'CHECKED'>) =>
      run && !run.passed ? keep('redTip', run.output) : [],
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
      return [announce(context, report), ...reject(context, report)];
    }),

    // A later owner may have other rules, so a model's check does not simply run again after a crash.
    checkCandidate: outbox((args) => {
      const { candidate: commit, batch } = args.context;
      const effect = { kind: 'merge.check' as const, commit, tasks: batch.map(({ task }) => task) };
      return modelChecksOf(args).length > 0 ? startOnce(effect) : start(effect);
    }),
    halveBatch: assign({ batchLimit: ({ context }) => Math.ceil(context.batch.length / 2) }),
    restoreBatchLimit: assign({ batchLimit: LARGEST_BATCH }),
    returnToAuthor: outbox(({ context }, { run, failure }: Signal<'CHECKED'>) =>
      reject(context, failure ?? run ?? { command: '', output: '' }),
    ),

    noteCandidateCheck: assign({
      candidateCheck: (_, checked: Signal<'CHECKED'>) => runCheckOf(checked),
    }),
    land: outbox(({ context: { tip, candidate, batch } }) => [
      ...batch.map(({ task }) => send(at.task(task), { type: 'LANDING' })),
      start({ kind: 'merge.land', old: tip, next: candidate }),
    ]),
    completeTasks: outbox(({ context: { candidate, batch } }) =>
      batch.map(({ task }) => send(at.task(task), { type: 'LANDED', commit: candidate })),
    ),
    advanceTip: assign(({ context }) => ({
      tip: context.candidate,
      tipCheck: context.candidateCheck,
    })),
    dropBatch: assign({ batch: [], candidate: '', candidateCheck: null }),
  },
});
