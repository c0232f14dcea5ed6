import { and, assign, not, setup } from 'xstate';
import type { MergeQueueFacts } from './facts/merge-queue.ts';
import { at, LEAD, RUNTIME } from './vocabulary/addresses.ts';
import {
  as,
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  send,
  start,
} from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';
import { clip } from './vocabulary/text.ts';
import { baseChecked } from './wording/run.ts';

/** Bounds the size of a snapshot, and how many submissions one red check holds up. */
const LARGEST_BATCH = 64;

export interface MergeQueueContext {
  /** Where the run's branch points. */
  tip: string;
  /** The run's check as it last ran on the tip. */
  tipCheck: { command: string; passed: boolean } | null;
  batch: { task: string; commit: string }[];
  batchLimit: number;
  /** The batch merged onto the tip, detached. */
  candidate: string;
  candidateCheck: MergeQueueContext['tipCheck'];
}

export type MergeQueueEvent = Delivered<
  'SETTLED' | 'RECONSIDER' | 'MERGED' | 'CHECKED' | 'REF_MOVED',
  MergeQueueFacts
>;

function runCheckOf(event: MergeQueueEvent): MergeQueueContext['tipCheck'] {
  const { run } = as(event, 'CHECKED');
  return run && { command: run.command, passed: run.passed };
}

export const mergeQueueMachine = setup({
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
    mergedSomething: ({ event }) => as(event, 'MERGED').merged.length > 0,
    attemptsAreCurrent: ({ event }) => event.facts.batchIsCurrent,
    taskChecksPassed: ({ event }) => as(event, 'CHECKED').failure === null,
    // While the tip is red the goal may be to fix it, so the run's check does not bind.
    tipStaysGreen: ({ context, event }) =>
      context.tipCheck?.passed === false || as(event, 'CHECKED').run?.passed !== false,
    hasSeveralSuspects: ({ context }) => context.batch.length > 1,
  },

  actions: {
    checkTip: outbox(({ context }) =>
      start({ kind: 'merge.check', commit: context.tip, tasks: null }),
    ),
    noteTipCheck: assign({ tipCheck: ({ event }) => runCheckOf(event) }),
    forgetTipCheck: assign({ tipCheck: null }),
    tellLead: outbox(({ event }) => {
      const { run, facts } = as(event, 'CHECKED');
      if (!run || !facts.hasModelLead) return [];

      return mail(LEAD, { type: 'base_checked', from: RUNTIME, content: baseChecked(run) });
    }),
    announceChecks: outbox(({ context, event }) => {
      const { run, failure } = as(event, 'CHECKED');
      const commit = context.batch.length > 0 ? context.candidate : context.tip;

      return [run, failure].flatMap((report) =>
        report
          ? publish({
              type: 'check_finished',
              from: RUNTIME,
              commit,
              ...report,
              output: clip(report.output, report.passed ? 2_000 : 30_000),
            })
          : [],
      );
    }),
    keepRedOutput: outbox(({ event }) => {
      const { run } = as(event, 'CHECKED');
      return run && !run.passed ? keep('redTip', run.output) : [];
    }),

    takeBatch: assign({ batch: ({ event }) => event.facts.waiting }),
    merge: outbox(({ context: { tip, batch } }) =>
      start({ kind: 'merge.build', tip, submissions: batch }),
    ),
    returnConflicts: outbox(({ event }) =>
      as(event, 'MERGED').conflicts.map(({ task, files }) =>
        send(at.task(task), { type: 'REJECTED', rejection: { kind: 'conflict', files } }),
      ),
    ),
    noteCandidate: assign(({ context, event }) => {
      const { candidate, merged } = as(event, 'MERGED');
      return { candidate, batch: context.batch.filter(({ task }) => merged.includes(task)) };
    }),

    checkCandidate: outbox(({ context: { candidate, batch } }) =>
      start({ kind: 'merge.check', commit: candidate, tasks: batch.map(({ task }) => task) }),
    ),
    halveBatch: assign({ batchLimit: ({ context }) => Math.ceil(context.batch.length / 2) }),
    restoreBatchLimit: assign({ batchLimit: LARGEST_BATCH }),
    returnToAuthor: outbox(({ context, event }) => {
      const { run, failure } = as(event, 'CHECKED');
      const { command = '', output = '' } = failure ?? run ?? {};

      return context.batch.map(({ task }) =>
        send(at.task(task), { type: 'REJECTED', rejection: { kind: 'red', command, output } }),
      );
    }),

    noteCandidateCheck: assign({ candidateCheck: ({ event }) => runCheckOf(event) }),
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
}).createMachine({
  id: 'merge-queue',
  description: "Advances the run's branch, and only ever to a tree that was checked.",
  context: ({ input }) => ({
    ...input,
    tipCheck: null,
    batch: [],
    batchLimit: LARGEST_BATCH,
    candidate: '',
    candidateCheck: null,
  }),
  initial: 'idle',

  on: {
    RECONSIDER: {
      description: 'A resume may have brought what the check lacked.',
      guard: 'tipIsRed',
      actions: 'forgetTipCheck',
    },
  },

  states: {
    idle: {
      description:
        'Submissions are taken together. A commit is quicker than a check, so it is awaited.',
      on: {
        SETTLED: [
          { guard: and(['runIsActive', 'tipIsUnchecked']), target: 'checking_tip' },
          {
            guard: and(['runIsActive', 'hasSubmissions', not('moreAreComing')]),
            target: 'merging',
            actions: 'takeBatch',
          },
        ],
      },
    },

    checking_tip: {
      description:
        'The check runs on the base first, so that old failures are not blamed on anyone.',
      entry: 'checkTip',
      on: {
        CHECKED: {
          target: 'idle',
          actions: ['announceChecks', 'tellLead', 'keepRedOutput', 'noteTipCheck'],
        },
      },
    },

    merging: {
      description: 'Builds a detached candidate. A conflict is never settled here.',
      entry: 'merge',
      on: {
        MERGED: [
          {
            guard: 'mergedSomething',
            target: 'checking',
            actions: ['returnConflicts', 'noteCandidate'],
          },
          { target: 'idle', actions: ['returnConflicts', 'dropBatch'] },
        ],
      },
    },

    checking: {
      description: 'One check serves the whole batch. A red batch is split to find the culprit.',
      entry: 'checkCandidate',
      exit: 'announceChecks',
      on: {
        CHECKED: [
          { guard: not('attemptsAreCurrent'), target: 'idle', actions: 'dropBatch' },
          {
            guard: and(['taskChecksPassed', 'tipStaysGreen']),
            target: 'landing',
            actions: ['keepRedOutput', 'noteCandidateCheck'],
          },
          { guard: 'hasSeveralSuspects', target: 'idle', actions: ['halveBatch', 'dropBatch'] },
          { target: 'idle', actions: ['returnToAuthor', 'restoreBatchLimit', 'dropBatch'] },
        ],
      },
    },

    landing: {
      description: 'The move is in the journal first, and then the ref moves by compare-and-swap.',
      entry: 'land',
      on: {
        REF_MOVED: {
          target: 'idle',
          actions: ['completeTasks', 'advanceTip', 'restoreBatchLimit', 'dropBatch'],
        },
      },
    },
  },
});
