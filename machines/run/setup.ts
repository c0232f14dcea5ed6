import { setup } from 'xstate';
import { type Address, at, LEAD, OUTSIDE, RUNTIME, USER } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import type { Outcome } from '../shared/events.ts';
import { newRules } from '../shared/new-rules.ts';
import {
  answer,
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  send,
  spawn,
  start,
} from '../shared/outbox.ts';
import { withProposed } from '../shared/settings.ts';
import type { Signal } from '../shared/signals.ts';
import type { RunContext, RunEvent, RunInput } from './types.ts';
import { hostQuestion, needsDecision, reopened, STALLED, unfinishedReport } from './wording.ts';

const SECOND_CHANCES = 2;

export const runSetup = setup({
  types: {
    input: {} as RunInput,
    context: {} as RunContext,
    events: {} as RunEvent,
    emitted: {} as Directive,
  },

  guards: {
    isTheUser: (_, { caller }: Signal<'STOP_RUN' | 'REQUIRE_REVIEW'>) => caller.agent === USER,
    cannotWait: (_, { reason }: Signal<'PAUSE'>) =>
      reason === 'timeout' || reason === 'interrupted',
    isPrepared: ({ context }) => context.prepared,
    wasClosing: ({ context }) => context.ending !== null,
    wasReopening: ({ context }) => context.isReopening,
    hasNothingNewToDo: ({ context }) => Boolean(context.lastEnding),
    branchIsChanging: ({ event }) => event.facts.branchIsChanging,
    hostIsUndecided: ({ event }) => event.facts.hostRequestId !== null,
    sawALoop: ({ context }) => context.sawALoop,
    endsByItself: ({ event }) => event.facts.endsByItself,
    needsAnAbsentPerson: ({ event }) => event.facts.unanswerable !== null,
    nobodyCanMove: ({ event }) => event.facts.isStill,
    someoneAwaitsAReply: ({ event }) => event.facts.listeners.length > 0,
    tipIsChecked: ({ event }) => event.facts.hasFinalVerdict,
    tipIsRed: ({ event }) => event.facts.tip === 'red',
    tipHasNewFailures: ({ event: { facts } }) => facts.tip === 'red' && !facts.isInherited,
    leadWasTold: ({ context }) => context.chancesGiven > 0,
    droppedAFailure: ({ event }) => event.facts.tasks.dropped.length > 0,
    doneFilesHold: ({ event }) => event.facts.doneFilesHold,
    reviewIsDue: ({ event }) => event.facts.reviewRound !== null,
    hasUnfinishedTasks: ({ event }) => event.facts.tasks.unfinished > 0,
    leadHasAChanceLeft: ({ context, event }) =>
      event.facts.hasModelLead && context.chancesGiven < SECOND_CHANCES,
    hasLandedWork: ({ context, event }) => event.facts.tipCommit !== context.base,
    everyoneHasStopped: ({ event }) => event.facts.isDeserted,

    endedInCircles: ({ context }) => context.ending === 'stalled',
    nobodyTookTheRest: ({ context, event: { facts } }) =>
      context.ending === 'over' && facts.tasks.unfinished === facts.tasks.unclaimed,
    // A program that leads its run ends it with a stop. A model in mid-turn may have more to plan.
    wasCutShort: ({ context, event: { facts } }) =>
      facts.tip === 'unknown' ||
      (context.ending === 'stopped' && (facts.hasModelLead || facts.endsByItself)),
    hasCompletedTasks: ({ event }) => event.facts.tasks.completed > 0,
    leadBrokeDown: ({ event }) => event.facts.leadFailed,
    leadGaveUp: ({ event }) => event.facts.leadGaveUp,
  },

  actions: {
    open: outbox(({ context: { id, branch, base } }, { goal, settings }: Signal<'START'>) => {
      const commands = { setup: settings.setup?.command ?? null, check: settings.check };
      return [
        keep('settings', settings),
        keep('goal', goal),
        publish({ type: 'run_started', from: RUNTIME, run: id, branch, base, goal, ...commands }),
        send(at.limiter, { type: 'SET_DEADLINE', remainingMs: settings.timeoutMs }),
        send(at.lead, { type: 'OPEN' }),
      ];
    }),
    createBranch: outbox(({ context }) => start({ kind: 'branch.create', base: context.base })),
    markPrepared: assign({ prepared: true }),

    notePause: assign({
      pause: (_, { reason, message }: Signal<'PAUSE'>) => ({ reason, message }),
    }),
    withholdGrace: assign({ givesGrace: false }),
    pauseForDecision: assign({
      pause: ({ event }) => ({
        reason: 'approval' as const,
        message: needsDecision(event.facts.unanswerable ?? '', event.facts.question),
      }),
    }),
    pauseAsStalled: assign({ pause: { reason: 'stalled' as const, message: STALLED } }),
    announcePause: outbox(({ context }) =>
      context.pause ? publish({ type: 'run_paused', from: RUNTIME, ...context.pause }) : [],
    ),
    clearPause: assign({ pause: null, givesGrace: true }),
    takeNewSettings: outbox(
      (
        { context: { id, branch }, event },
        { settings, elapsedMs }: Signal<'RESUME' | 'CONTINUE'>,
      ) => {
        const remainingMs = settings.timeoutMs === null ? null : settings.timeoutMs - elapsedMs;
        return [
          keep('settings', settings),
          publish({ type: 'run_resumed', from: RUNTIME, run: id, branch }),
          send(at.limiter, { type: 'SET_DEADLINE', remainingMs }),
          ...event.facts.turns.map((turn) => send(turn, { type: 'RESUMED' })),
          ...event.facts.asking.map((asker) => send(asker, { type: 'RECONSIDER' })),
          ...(event.facts.checkHasNewMeans ? [send(at.mergeQueue, { type: 'RECONSIDER' })] : []),
        ];
      },
    ),

    reopen: assign(({ context, event }) => ({
      lastEnding: context.ending,
      ending: null,
      outcome: null,
      sawALoop: false,
      chancesGiven: 0,
      earlierReviews: event.facts.earlier?.reviews ?? 0,
    })),
    recall: outbox(({ event: { facts } }, { settings }: Signal<'CONTINUE'>) => {
      const signal = { type: 'REOPEN', hasNewMeans: facts.checkHasNewMeans } as const;
      const content = reopened(facts.earlier?.teammates ?? [], settings);

      return [
        send(at.mergeQueue, signal),
        send(at.lead, signal),
        ...(facts.hasModelLead
          ? [mail(LEAD, { type: 'run_changed', from: RUNTIME, content })]
          : []),
      ];
    }),
    markReopening: assign((_, isReopening: boolean) => ({ isReopening })),
    forgetLastEnding: assign({ lastEnding: null }),
    takeNewBase: assign({ base: (_, { base }: Signal<'NEW_BASE'>) => base }),

    tellNewRules: outbox(
      ({ event: { facts } }, { version, lead, teammate }: Signal<'UPGRADED'>) => {
        const tell = (to: Address, rules: string) => {
          const draft = { type: 'new_rules', from: RUNTIME, priority: 'quiet' } as const;
          return rules
            ? send(to, { type: 'MAIL', draft: { ...draft, content: newRules(rules) } })
            : [];
        };

        return [
          keep('rules', {
            version,
            lead: `${facts.rules?.lead ?? ''} ${lead}`.trim(),
            teammate: `${facts.rules?.teammate ?? ''} ${teammate}`.trim(),
          }),
          ...(facts.hasModelLead ? [at.lead] : []).flatMap((to) => tell(to, lead)),
          ...facts.present.flatMap((to) => tell(to, teammate)),
        ];
      },
    ),

    adoptCommands: outbox(({ event }, { isRead, ...proposed }: Signal<'ADOPT'>) => {
      const { settings } = event.facts;
      return settings
        ? keep('settings', { ...settings, ...withProposed(settings, proposed, isRead) })
        : [];
    }),
    askForHost: outbox(({ event }, { host }: Signal<'HOST_REFUSED'>) => {
      const id = event.facts.hostRequestId ?? '';
      const rule = `Domain(${host})`;
      const caller = { agent: RUNTIME, replyTo: OUTSIDE, call: 'set-up' };

      return [
        spawn(at.approval(id), { id, caller, scope: { kind: 'host', host, rule } }),
        send(at.approval(id), {
          type: 'ASK',
          question: { kind: 'permission', operation: hostQuestion(host), rule },
        }),
      ];
    }),
    addRule: outbox(({ event }, { rule, forSetup }: Signal<'ALLOW'>) => {
      const { settings } = event.facts;
      const list = forSetup ? 'setupAllow' : 'allow';
      return settings
        ? keep('settings', { ...settings, [list]: [...(settings[list] ?? []), rule] })
        : [];
    }),
    tellAskers: outbox(({ event }, { rule }: Signal<'ALLOW'>) =>
      event.facts.asking.map((asker) => send(asker, { type: 'ALLOW', rule })),
    ),

    noteLoop: assign({ sawALoop: true }),
    forgetLoop: assign({ sawALoop: false }),
    nudgeListeners: outbox(({ event }) =>
      event.facts.listeners.map((listener) => send(listener, { type: 'NUDGE' })),
    ),

    turnOnReview: outbox(({ event: { facts } }, { caller }: Signal<'REQUIRE_REVIEW'>) => [
      ...(facts.settings ? [keep('settings', { ...facts.settings, review: true })] : []),
      answer(caller, { review: true }),
    ]),
    startReview: outbox(({ event: { facts } }) => [
      spawn(at.finalReview, { round: facts.reviewRound, commit: facts.tipCommit }),
      send(at.finalReview, { type: 'OPEN' }),
    ]),

    countChance: assign({ chancesGiven: ({ context }) => context.chancesGiven + 1 }),
    returnToLead: outbox(({ event }) =>
      mail(LEAD, { type: 'error', from: RUNTIME, content: unfinishedReport(event.facts) }),
    ),

    // To catch up does not finish what a stop cut short.
    end: assign(({ context: { lastEnding } }, ending: NonNullable<RunContext['ending']>) => ({
      ending: (ending === 'over' && lastEnding) || ending,
      lastEnding: null,
      isReopening: false,
    })),
    acknowledge: outbox((_, { caller, isPatient }: Signal<'STOP_RUN'>) => [
      answer(caller, { stopping: true }),
      ...(isPatient ? [] : [send(at.mergeQueue, { type: 'HURRY' })]),
    ]),
    dismissEveryone: outbox(({ event }) => {
      const caller = { agent: RUNTIME, replyTo: OUTSIDE, call: 'closing' };
      return [
        send(at.lead, { type: 'DISMISS', outcome: 'approved' }),
        send(at.finalReview, { type: 'CANCEL' }),
        ...event.facts.askingForHosts.map((request) => send(request, { type: 'CANCEL' })),
        ...event.facts.present.map((member) => send(member, { type: 'REQUEST_SHUTDOWN', caller })),
      ];
    }),

    // A move from the tip to itself changes nothing, and pauses the run if the ref is elsewhere.
    confirmBranch: outbox(({ event: { facts } }) =>
      start({ kind: 'merge.land', old: facts.tipCommit, next: facts.tipCommit }),
    ),
    abandon: outbox(() => ({ type: 'abandon' })),

    judge: assign((_, outcome: Outcome) => ({ outcome })),
    announceOutcome: outbox(({ context: { outcome, branch, base }, event: { facts } }) => {
      if (!outcome) return [];

      return publish({
        type: 'run_finished',
        from: RUNTIME,
        outcome,
        verified: facts.tip === 'green',
        branch,
        cost_usd: facts.cost,
        changed: facts.tipCommit !== base,
        tests_changed: facts.testsChanged,
      });
    }),
  },
});
