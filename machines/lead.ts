import { and, assign, not, setup } from 'xstate';
import type { LeadFacts } from './facts/lead.ts';
import { at, LEAD, USER } from './vocabulary/addresses.ts';
import { bury, file } from './vocabulary/delivery.ts';
import type { Urgency } from './vocabulary/mail.ts';
import {
  answer,
  as,
  type Directive,
  keep,
  outbox,
  publish,
  send,
  take,
} from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';

export interface LeadContext {
  /** Whether the Lead's last turn broke down. If so, the run cannot end as done. */
  failed: boolean;
}

export type LeadEvent = Delivered<
  | 'OPEN'
  | 'SETTLED'
  | 'MAIL'
  | 'READ_MAIL'
  | 'HUSH'
  | 'TURN_ENDED'
  | 'TURN_FAILED'
  | 'TURN_STOPPED'
  | 'DISMISS',
  LeadFacts
>;

const turn = at.turn(LEAD);

export const leadMachine = setup({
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
    isTheUser: ({ event }) => as(event, 'HUSH').caller.agent === USER,
  },

  actions: {
    tellGoal: outbox(({ event }) => send(turn, { type: 'TELL', text: event.facts.opening ?? '' })),
    wake: outbox(() => send(turn, { type: 'WAKE' })),
    stopTurn: outbox(() => send(turn, { type: 'STOP' })),
    acknowledge: outbox(({ event }) => answer(as(event, 'HUSH').caller, { interrupted: true })),

    file: outbox(({ event }, urgency: Urgency) => file(LEAD, as(event, 'MAIL'), urgency)),
    bury: outbox(({ event }) => bury(LEAD, [as(event, 'MAIL').draft])),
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
}).createMachine({
  id: 'lead',
  description: 'The Lead calls the model only when something needs it.',
  context: { failed: false },
  initial: 'IDLE',

  on: {
    MAIL: [
      { guard: 'isOnlyANotice', actions: { type: 'file', params: 'never' } },
      { guard: 'needsTheLead', actions: { type: 'file', params: 'now' } },
      { actions: { type: 'file', params: 'later' } },
    ],
    READ_MAIL: { guard: not('isAModel'), actions: 'handOverMail' },
    DISMISS: '.SHUTDOWN',
  },

  states: {
    IDLE: {
      description: 'Mail piles up at no cost, and is read in one turn.',
      on: {
        OPEN: { guard: and(['isAModel', 'hasAGoal']), target: 'WORK', actions: 'tellGoal' },
        SETTLED: [
          { guard: and(['isAModel', 'hasUrgentMail']), target: 'WORK' },
          { guard: and(['isAModel', 'leftAPlanUnreviewed']), actions: 'remindOfPlans' },
          { guard: and(['isAModel', 'hasUnreadMail', 'noTeammateCanMove']), target: 'WORK' },
        ],
      },
    },

    WORK: {
      description: 'The Lead studies, plans, reviews or answers.',
      entry: 'wake',
      on: {
        TURN_ENDED: { target: 'IDLE', actions: ['markSound', 'speak'] },
        TURN_FAILED: { target: 'IDLE', actions: ['markFailed', 'reportFailure'] },
        HUSH: { guard: 'isTheUser', actions: ['stopTurn', 'acknowledge'] },
        TURN_STOPPED: 'IDLE',
      },
    },

    SHUTDOWN: {
      description: 'The run is closing. A message that comes now is kept as a dead letter.',
      entry: 'stopTurn',
      on: {
        MAIL: { actions: 'bury' },
        DISMISS: { description: 'Already stopped.' },
      },
    },
  },
});
