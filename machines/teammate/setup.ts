import { setup } from 'xstate';
import { at, LEAD, listed, RUNTIME, USER } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { keepAsDeadLetter, putInInbox } from '../shared/delivery.ts';
import type { Urgency } from '../shared/mail.ts';
import { withNewRules } from '../shared/new-rules.ts';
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
  take,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { Chosen } from '../shared/with-event.ts';
import { costsMoreThanReading, neededOf, withTask } from './history.ts';
import { turnOf } from './select.ts';
import type { TeammateContext, TeammateEvent, TeammateInput } from './types.ts';
import { brief, GAVE_UP, reminder } from './wording.ts';

const REMINDERS = 2;

function nextShutdownId({ name, shutdown }: TeammateContext): string {
  return `req_stop-${name}-${shutdown.requests + 1}`;
}

function tellAssignment(teammate: TeammateContext, { facts }: TeammateEvent): Directive {
  const { history, conversation } = facts.handOver ?? {};
  const need = history && conversation && { needed: neededOf(history, conversation) };
  return send(turnOf(teammate), { type: 'TELL', text: facts.assignment, ...need });
}

export const teammateSetup = setup({
  types: {
    input: {} as TeammateInput,
    context: {} as TeammateContext,
    events: {} as TeammateEvent,
    emitted: {} as Directive,
  },

  guards: {
    hasAFirstTask: (_, { task }: Signal<'JOIN'>) => task !== null,
    ownsATask: ({ context }) => context.task !== null,
    isQuiet: (_, { draft }: Signal<'MAIL'>) => draft.priority === 'quiet',
    hasUrgentMail: ({ event }) => event.facts.hasUrgentMail,
    hasAPlanGate: ({ event }) => event.facts.hasAPlanGate,
    planIsUnderReview: ({ event }) => event.facts.planIsUnderReview,
    justAskedSomeone: (_, { justAsked }: Signal<'TURN_ENDED'>) => justAsked,
    hasAReminderLeft: ({ context }) => context.reminders < REMINDERS,
    claimedItInATurn: ({ context }) => context.asker !== null,
    historyCostsMoreThanReadingAgain: ({ event }) => {
      const { history, conversation } = event.facts.handOver ?? {};
      return history && conversation ? costsMoreThanReading(history, conversation) : false;
    },
    callerIsInCharge: (_, { caller }: Signal<'REQUEST_PLAN' | 'REQUEST_SHUTDOWN'>) =>
      [LEAD, USER, RUNTIME].includes(caller.agent),
  },

  actions: {
    rememberAsker: assign({
      asker: (_, request: Signal<'JOIN' | 'CLAIM_TASK'>) =>
        request.type === 'JOIN' ? request.asker : request.caller,
    }),
    forgetAsker: assign({ asker: null }),
    keepBrief: outbox(({ context, event }, { prompt }: Signal<'JOIN'>) =>
      keep('brief', brief(context, prompt, event.facts), context.name),
    ),
    join: outbox(({ context: { name, role, model, readOnly, team, task, asker } }) => [
      spawn<'turn'>(turnOf({ name, model }), {
        agent: name,
        member: name,
        owner: at.member(name),
        profile: readOnly ? 'reader' : 'teammate',
        model,
        team,
      }),
      send(at.approval(team), { type: 'JOINED', name }),
      publish({ type: 'teammate_spawned', from: name, role, model }),
      ...(asker ? [answer(asker, { spawned: name, task })] : []),
    ]),
    tellBrief: outbox(({ context, event }) => {
      const text =
        event.type === 'JOIN' ? brief(context, event.prompt, event.facts) : event.facts.brief;
      return send(turnOf(context), {
        type: 'TELL',
        text: withNewRules(text, event.facts.newRules),
      });
    }),

    claim: outbox(({ context }, { task }: Signal<'JOIN' | 'OFFER' | 'CLAIM_TASK'>) => {
      const { name, role, slot, readOnly, requirePlan, planNext } = context;

      return send(at.task(task ?? ''), {
        type: 'CLAIM',
        claimant: { name, role, slot, readOnly, requirePlan: requirePlan || planNext },
        caller: { agent: name, replyTo: at.member(name), call: 'claim' },
      });
    }),
    passOnRefusal: outbox(({ context: { asker } }, { text }: Signal<'ANSWER'>) =>
      asker ? reply(asker, text, true) : [],
    ),
    takeTask: assign({
      task: (_, { task }: Signal<'ASSIGNED'>) => task,
      reminders: 0,
      planNext: false,
    }),
    dropTask: assign({ task: null }),
    beginTask: outbox(({ context, event }) => {
      const { task, asker, freshContext } = context;
      const { facts } = event;
      const turn = turnOf(context);
      const tell = tellAssignment(context, event);
      if (asker) return [tell, answer(asker, { claimed: task })];

      const restart = send(turn, {
        type: 'RESTART',
        text: `${withNewRules(facts.brief, facts.newRules)}\n\n${facts.assignment}`,
      });
      return [freshContext ? restart : tell, send(turn, { type: 'WAKE' })];
    }),
    beginAfresh: outbox(({ context, event }) => [
      send(turnOf(context), {
        type: 'RESTART',
        text: event.facts.handOver?.opening ?? '',
        keepsUnanswered: true,
      }),
      tellAssignment(context, event),
      send(turnOf(context), { type: 'WAKE' }),
    ]),
    noteHistory: assign({
      history: ({ context: { history, task }, event: { facts } }, fate: 'kept' | 'dropped') =>
        facts.handOver && task
          ? withTask(facts.handOver.history, task, { ...facts.handOver, isKept: fate === 'kept' })
          : history,
    }),

    wake: outbox(({ context }) => send(turnOf(context), { type: 'WAKE' })),
    stopTurn: outbox(({ context }) => send(turnOf(context), { type: 'STOP' })),
    explainRevocation: outbox(({ context }, { reason }: Signal<'LEASE_REVOKED'>) =>
      send(turnOf(context), { type: 'TELL', text: reason }),
    ),
    countReminder: assign({ reminders: ({ context }) => context.reminders + 1 }),
    remind: outbox(({ context }) =>
      send(turnOf(context), { type: 'TELL', text: reminder(context.task ?? '') }),
    ),
    abandonTask: outbox(({ context, event }) =>
      send(listed.taskOf(context.name), {
        type: 'ABANDON',
        reason: event.type === 'TURN_FAILED' ? event.reason : GAVE_UP,
      }),
    ),
    // What broke one turn would break the next, so the conversation starts over.
    startOver: outbox(({ context, event }, { reason }: Signal<'TURN_FAILED'>) => [
      publish({ type: 'teammate_error', from: context.name, message: reason }),
      send(turnOf(context), {
        type: 'RESTART',
        text: withNewRules(event.facts.brief, event.facts.newRules),
      }),
    ]),
    reportFailure: outbox(({ context }, { reason }: Signal<'TURN_FAILED'>) =>
      mail(LEAD, { type: 'error', from: context.name, content: reason }),
    ),
    forwardProse: outbox(({ context }, { text }: Signal<'TURN_ENDED'>) =>
      text ? mail(LEAD, { type: 'result', from: context.name, content: text }) : [],
    ),
    reportIdle: outbox(({ context: { name } }) => [
      publish({ type: 'teammate_idle', from: name }),
      mail(LEAD, { type: 'idle_notification', from: name, content: 'Idle.' }),
    ]),

    putInInbox: outbox(({ context }, { event, choice }: Chosen<Signal<'MAIL'>, Urgency>) =>
      putInInbox(context.name, turnOf(context), event, choice),
    ),
    keepAsDeadLetter: outbox(({ context }, { draft }: Signal<'MAIL'>) =>
      keepAsDeadLetter(context.name, [draft]),
    ),

    requirePlanNow: outbox(({ context: { name, task } }, { caller }: Signal<'REQUEST_PLAN'>) => [
      send(listed.gateOf(name), { type: 'REQUIRE' }),
      answer(caller, { plan_required_for: task }),
    ]),
    requirePlanNext: assign({ planNext: true }),
    confirmPlanNext: outbox((_, { caller }: Signal<'REQUEST_PLAN'>) =>
      answer(caller, { plan_required_for: 'the next task' }),
    ),

    openShutdown: outbox(({ context, event }, { caller }: Signal<'REQUEST_SHUTDOWN'>) => {
      const id = nextShutdownId(context);
      const { graceMs } = event.facts;

      return [
        spawn(at.shutdown(id), {
          id,
          teammate: context.name,
          by: caller.agent,
          graceMs,
        }),
        answer(caller, { request_id: id }),
      ];
    }),
    deliverShutdown: outbox(({ context }) =>
      send(at.shutdown(context.shutdown.pending ?? ''), { type: 'OPEN' }),
    ),
    noteShutdown: assign({
      shutdown: ({ context }) => ({
        requests: context.shutdown.requests + 1,
        pending: nextShutdownId(context),
        outcome: null,
      }),
    }),
    repeatShutdown: outbox(({ context: { shutdown } }, { caller }: Signal<'REQUEST_SHUTDOWN'>) => {
      const insist = send(at.shutdown(shutdown.pending ?? ''), {
        type: 'INSIST',
        by: caller.agent,
      });
      return [insist, answer(caller, { request_id: shutdown.pending })];
    }),
    refuseAsStopped: outbox(
      ({ context }, { caller }: Signal<'REQUEST_PLAN' | 'REQUEST_SHUTDOWN'>) =>
        refuse(caller, `${context.name} has already shut down.`),
    ),
    forgetShutdown: assign({ shutdown: ({ context }) => ({ ...context.shutdown, pending: null }) }),
    consent: outbox(({ context }) =>
      send(at.shutdown(context.shutdown.pending ?? ''), { type: 'CONSENT' }),
    ),
    noteDismissal: assign({
      shutdown: ({ context }, { outcome }: Signal<'DISMISS'>) => ({
        ...context.shutdown,
        pending: null,
        outcome,
      }),
    }),
    leaveTask: outbox(({ context }) => send(listed.taskOf(context.name), { type: 'OWNER_LEFT' })),
    signOff: outbox(({ context: { name, shutdown }, event: { facts } }) => [
      ...take(name, facts.unread),
      ...keepAsDeadLetter(name, facts.unread),
      publish({ type: 'teammate_shutdown', from: name, outcome: shutdown.outcome ?? 'forced' }),
    ]),
  },
});
