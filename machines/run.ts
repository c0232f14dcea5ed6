import { and, assign, not, or, setup } from 'xstate';
import type { RunFacts } from './facts/run.ts';
import { at, LEAD, OUTSIDE, RUNTIME, USER } from './vocabulary/addresses.ts';
import type { Outcome, PauseReason } from './vocabulary/events.ts';
import {
  answer,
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
import { needsDecision, STALLED, unfinishedReport } from './wording/run.ts';

const SECOND_CHANCES = 2;
const CHATTER_LIMIT = 50;

export interface RunInput {
  id: string;
  branch: string;
  base: string;
}

export interface RunContext extends RunInput {
  prepared: boolean;
  /** Model calls caused by mail since the board last changed or the user spoke. */
  chatter: number;
  chancesGiven: number;
  /** Why the run is closing, once it is. */
  ending: 'over' | 'stalled' | 'stopped' | null;
  pause: { reason: PauseReason; message: string } | null;
  outcome: Outcome | null;
}

export type RunEvent = Delivered<
  | 'START'
  | 'PREPARED'
  | 'REF_MOVED'
  | 'SETTLED'
  | 'PAUSE'
  | 'RESUME'
  | 'ADOPT'
  | 'CHATTER'
  | 'PROGRESS'
  | 'STOP_RUN',
  RunFacts
>;

function outcomeOf({ ending }: RunContext, facts: RunFacts): Outcome {
  const { tasks, tip, leadFailed, hasModelLead, endsByItself } = facts;
  if (ending === 'stalled') return 'stalled';

  // A program that leads its run ends it with a stop. A model in mid-turn may have more to plan.
  const wasCutShort = ending === 'stopped' && (hasModelLead || endsByItself);
  if (wasCutShort || tasks.unfinished > 0) {
    if (ending === 'over' && tasks.unfinished === tasks.unclaimed) return 'stalled';
    return tasks.completed > 0 ? 'partial' : 'failed';
  }
  return leadFailed || tip === 'red' || tip === 'unknown' ? 'failed' : 'done';
}

export const runMachine = setup({
  types: {
    input: {} as RunInput,
    context: {} as RunContext,
    events: {} as RunEvent,
    emitted: {} as Directive,
  },

  guards: {
    isTheUser: ({ event }) => as(event, 'STOP_RUN').caller.agent === USER,
    isPrepared: ({ context }) => context.prepared,
    wasClosing: ({ context }) => context.ending !== null,
    hasChatter: ({ context }) => context.chatter > 0,
    talksInCircles: ({ context }) => context.chatter >= CHATTER_LIMIT,
    endsByItself: ({ event }) => event.facts.endsByItself,
    needsAnAbsentPerson: ({ event }) => event.facts.unanswerable !== null,
    nobodyCanMove: ({ event }) => event.facts.isStill,
    someoneAwaitsAReply: ({ event }) => event.facts.listeners.length > 0,
    tipIsChecked: ({ event }) => event.facts.queueIsIdle && event.facts.tip !== 'unknown',
    tipIsRed: ({ event }) => event.facts.tip === 'red',
    hasUnfinishedTasks: ({ event }) => event.facts.tasks.unfinished > 0,
    leadHasAChanceLeft: ({ context, event }) =>
      event.facts.hasModelLead && context.chancesGiven < SECOND_CHANCES,
    hasLandedWork: ({ context, event }) => event.facts.tipCommit !== context.base,
    everyoneHasStopped: ({ event }) => event.facts.isDeserted,
  },

  actions: {
    open: outbox(({ context: { id, branch, base }, event }) => {
      const { goal, settings } = as(event, 'START');
      return [
        keep('settings', settings),
        keep('goal', goal),
        publish({ type: 'run_started', from: RUNTIME, run: id, branch, base, goal }),
        send(at.limiter, { type: 'SET_DEADLINE', remainingMs: settings.timeoutMs }),
        send(at.lead, { type: 'OPEN' }),
      ];
    }),
    createBranch: outbox(({ context }) => start({ kind: 'branch.create', base: context.base })),
    markPrepared: assign({ prepared: true }),

    notePause: assign({
      pause: ({ event }) => {
        if (event.type === 'PAUSE') return { reason: event.reason, message: event.message };

        const request = event.facts.unanswerable;
        if (request) return { reason: 'approval' as const, message: needsDecision(request) };
        return { reason: 'stalled' as const, message: STALLED };
      },
    }),
    announcePause: outbox(({ context }) =>
      context.pause ? publish({ type: 'run_paused', from: RUNTIME, ...context.pause }) : [],
    ),
    clearPause: assign({ pause: null }),
    takeNewSettings: outbox(({ context: { id, branch }, event }) => {
      const { settings, elapsedMs } = as(event, 'RESUME');
      const remainingMs = settings.timeoutMs === null ? null : settings.timeoutMs - elapsedMs;
      return [
        keep('settings', settings),
        publish({ type: 'run_resumed', from: RUNTIME, run: id, branch }),
        send(at.limiter, { type: 'SET_DEADLINE', remainingMs }),
        ...event.facts.asking.map((asker) => send(asker, { type: 'RECONSIDER' })),
      ];
    }),

    // What the user named always stands: a proposal only fills gaps.
    fillGapsInSettings: outbox(({ event }) => {
      const { setup = null, check = null, rule } = as(event, 'ADOPT');
      const { settings } = event.facts;
      if (!settings) return [];

      return keep('settings', {
        ...settings,
        setup: settings.setup ?? setup,
        check: settings.check ?? check,
        allow: rule ? [...settings.allow, rule] : settings.allow,
      });
    }),

    countChatter: assign({ chatter: ({ context }) => context.chatter + 1 }),
    resetChatter: assign({ chatter: 0 }),
    nudgeListeners: outbox(({ event }) =>
      event.facts.listeners.map((listener) => send(listener, { type: 'NUDGE' })),
    ),

    countChance: assign({ chancesGiven: ({ context }) => context.chancesGiven + 1 }),
    returnToLead: outbox(({ event }) =>
      mail(LEAD, { type: 'error', from: RUNTIME, content: unfinishedReport(event.facts) }),
    ),

    endAsOver: assign({ ending: 'over' }),
    endAsStalled: assign({ ending: 'stalled' }),
    endOnRequest: assign({ ending: ({ event }) => (event.facts.isStill ? 'over' : 'stopped') }),
    acknowledge: outbox(({ event }) => answer(as(event, 'STOP_RUN').caller, { stopping: true })),
    dismissEveryone: outbox(({ event }) => {
      const caller = { agent: RUNTIME, replyTo: OUTSIDE, call: 'closing' };
      return [
        send(at.lead, { type: 'DISMISS', outcome: 'approved' }),
        ...event.facts.present.map((member) => send(member, { type: 'REQUEST_SHUTDOWN', caller })),
      ];
    }),

    // A move from the tip to itself changes nothing, and pauses the run if the ref is elsewhere.
    confirmBranch: outbox(({ event: { facts } }) =>
      start({ kind: 'merge.land', old: facts.tipCommit, next: facts.tipCommit }),
    ),

    judge: assign({ outcome: ({ context, event }) => outcomeOf(context, event.facts) }),
    announceOutcome: outbox(({ context, event }) =>
      publish({
        type: 'run_finished',
        from: RUNTIME,
        outcome: outcomeOf(context, event.facts),
        verified: event.facts.tip === 'green',
        branch: context.branch,
        cost_usd: event.facts.cost,
      }),
    ),
  },
}).createMachine({
  id: 'run',
  description: 'Decides when a run goes on, pauses and is over.',
  context: ({ input }) => ({
    ...input,
    prepared: false,
    chatter: 0,
    chancesGiven: 0,
    ending: null,
    pause: null,
    outcome: null,
  }),
  initial: 'preparing',

  on: {
    PREPARED: { actions: 'markPrepared' },
    ADOPT: { actions: 'fillGapsInSettings' },
    CHATTER: { actions: 'countChatter' },
    PROGRESS: { guard: 'hasChatter', actions: 'resetChatter' },
    PAUSE: { target: '.paused', actions: 'notePause' },
    RESUME: {
      description: 'After a crash the run goes on where it was.',
      actions: 'takeNewSettings',
    },
    STOP_RUN: { guard: 'isTheUser', target: '.closing', actions: ['endOnRequest', 'acknowledge'] },
  },

  states: {
    preparing: {
      description: "The run's branch is being made. The Lead is already reading.",
      on: {
        START: { actions: ['open', 'createBranch'] },
        PREPARED: { target: 'running', actions: 'markPrepared' },
      },
    },

    running: {
      description: 'The team works. The end of a turn never ends the run: only stillness does.',
      on: {
        SETTLED: [
          { guard: 'needsAnAbsentPerson', target: 'paused', actions: 'notePause' },
          {
            guard: and(['talksInCircles', 'endsByItself']),
            target: 'closing',
            actions: 'endAsStalled',
          },
          { guard: 'talksInCircles', target: 'paused', actions: ['notePause', 'resetChatter'] },
          { guard: and(['nobodyCanMove', 'someoneAwaitsAReply']), actions: 'nudgeListeners' },
          { guard: and(['nobodyCanMove', 'endsByItself']), target: 'verifying' },
        ],
      },
    },

    verifying: {
      description: 'Waits for the check of the final commit. Trouble goes back to the Lead twice.',
      on: {
        SETTLED: [
          { guard: not('nobodyCanMove'), target: 'running' },
          {
            guard: and([
              'tipIsChecked',
              or(['tipIsRed', 'hasUnfinishedTasks']),
              'leadHasAChanceLeft',
            ]),
            target: 'running',
            actions: ['returnToLead', 'countChance'],
          },
          { guard: 'tipIsChecked', target: 'closing', actions: 'endAsOver' },
        ],
      },
    },

    paused: {
      description: 'Nothing new starts and no clock runs until a person resumes.',
      entry: 'announcePause',
      exit: 'clearPause',
      on: {
        PAUSE: { description: 'The first reason stands.' },
        RESUME: [
          { guard: 'wasClosing', target: 'closing', actions: 'takeNewSettings' },
          { guard: 'isPrepared', target: 'running', actions: 'takeNewSettings' },
          { target: 'preparing', actions: 'takeNewSettings' },
        ],
      },
    },

    closing: {
      description: 'Everyone is stopped and their work is saved. Submitted commits still land.',
      entry: 'dismissEveryone',
      initial: 'dismissing',
      on: { STOP_RUN: { guard: 'isTheUser', actions: 'acknowledge' } },
      states: {
        dismissing: {
          description: 'Waits for the last teammate, call and merge.',
          on: {
            SETTLED: [
              {
                guard: and(['everyoneHasStopped', 'tipIsChecked', 'hasLandedWork']),
                target: 'confirming',
              },
              {
                guard: and(['everyoneHasStopped', 'tipIsChecked', 'isPrepared']),
                target: '#run.finished',
              },
            ],
          },
        },
        confirming: {
          description: 'The branch must still be at the commit that was checked.',
          entry: 'confirmBranch',
          on: { REF_MOVED: '#run.finished' },
        },
      },
    },

    finished: {
      description: 'The outcome is fixed.',
      type: 'final',
      entry: ['judge', 'announceOutcome'],
    },
  },
});
