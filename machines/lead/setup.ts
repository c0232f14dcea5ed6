import { assign, setup } from 'xstate';
import { at, LEAD, USER } from '../shared/addresses.ts';
import { keepAsDeadLetter, putInInbox } from '../shared/delivery.ts';
import type { Urgency } from '../shared/mail.ts';
import { answer, as, type Directive, keep, outbox, publish, send, take } from '../shared/outbox.ts';
import type { LeadContext, LeadEvent } from './types.ts';

const turn = at.turn(LEAD);

export const leadSetup = setup({
  types: {
    context: {} as LeadContext,
    events: {} as LeadEvent,
    emitted: {} as Directive,
  },

  guards: {
    isAModel: ({ event }) => event.facts.isModel,
    hasAGoal: ({ event }) => event.facts.opening !== null,
    isOnlyANotice: ({ event }) =>
      ['idle_notification', 'base_checked', 'new_rules', 'permission_request'].includes(
        as(event, 'MAIL').draft.type,
      ),
    needsTheLead: ({ event }) => {
      const { type, priority } = as(event, 'MAIL').draft;
      if (priority) return priority === 'urgent';
      return ['message', 'broadcast', 'plan_approval_request', 'error'].includes(type);
    },
    hasUrgentMail: ({ event }) => event.facts.mail.now > 0,
    hasUnreadMail: ({ event }) => event.facts.mail.later > 0,
    noTeammateCanMove: ({ event }) => event.facts.teamIsStill,
    leftAPlanUnreviewed: ({ event }) => event.facts.unreviewed.length > 0,
    isTheUser: ({ event }) => as(event, 'END_TURN').caller.agent === USER,
  },

  actions: {
    tellGoal: outbox(({ event }) => send(turn, { type: 'TELL', text: event.facts.opening ?? '' })),
    wake: outbox(() => send(turn, { type: 'WAKE' })),
    stopTurn: outbox(() => send(turn, { type: 'STOP' })),
    acknowledge: outbox(({ event }) => answer(as(event, 'END_TURN').caller, { interrupted: true })),

    putInInbox: outbox(({ event }, urgency: Urgency) =>
      putInInbox(LEAD, as(event, 'MAIL'), urgency),
    ),
    keepAsDeadLetter: outbox(({ event }) => keepAsDeadLetter(LEAD, [as(event, 'MAIL').draft])),
    handOverMail: outbox(({ event }) => {
      const { caller, limit } = as(event, 'READ_MAIL');
      const letters = event.facts.letters.slice(0, limit);
      return [...take(LEAD, letters), answer(caller, { letters })];
    }),
    remindOfPlans: outbox(({ event }) =>
      event.facts.unreviewed.map((gate) => send(gate, { type: 'OVERLOOKED' })),
    ),

    speak: outbox(({ event }) => {
      const { text } = as(event, 'TURN_ENDED');
      return text
        ? [keep('summary', text), publish({ type: 'lead_replied', from: LEAD, text })]
        : [];
    }),
    reportFailure: outbox(({ event }) =>
      publish({ type: 'teammate_error', from: LEAD, message: as(event, 'TURN_FAILED').reason }),
    ),
    markFailed: assign({ failed: true }),
    markSound: assign({ failed: false }),
  },
});
