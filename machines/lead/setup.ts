import { setup } from 'xstate';
import { at, LEAD, USER } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { keepAsDeadLetter, putInInbox } from '../shared/delivery.ts';
import type { Urgency } from '../shared/mail.ts';
import {
  answer,
  type Directive,
  keep,
  outbox,
  publish,
  refuse,
  send,
  take,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { clip } from '../shared/text.ts';
import type { Chosen } from '../shared/with-event.ts';
import type { LeadContext, LeadEvent } from './types.ts';
import { IS_THAT_ALL, READ_FIRST } from './wording.ts';

const LONGEST_FOLLOW_UPS = 16_000;

const turn = at.turn(LEAD);

function said(text: string, summary = text): Directive[] {
  return [keep('summary', summary), publish({ type: 'lead_replied', from: LEAD, text })];
}

export const leadSetup = setup({
  types: {
    context: {} as LeadContext,
    events: {} as LeadEvent,
    emitted: {} as Directive,
  },

  guards: {
    isAModel: ({ event }) => event.facts.isModel,
    hasAGoal: ({ event }) => event.facts.opening !== null,
    isOnlyANotice: (_, { draft }: Signal<'MAIL'>) =>
      [
        'idle_notification',
        'base_checked',
        'new_rules',
        'run_changed',
        'permission_request',
      ].includes(draft.type),
    needsTheLead: (_, { draft: { type, priority } }: Signal<'MAIL'>) => {
      if (priority) return priority === 'urgent';
      return ['message', 'broadcast', 'plan_approval_request', 'error'].includes(type);
    },
    hasUrgentMail: ({ event }) => event.facts.mail.now > 0,
    hasUnreadMail: ({ event }) => event.facts.mail.later > 0,
    noTeammateCanMove: ({ event }) => event.facts.teamIsStill,
    leftAPlanUnreviewed: ({ event }) => event.facts.unreviewed.length > 0,
    onlyTalked: ({ event }, { hasCalledTools }: Signal<'TURN_ENDED'>) =>
      !hasCalledTools && event.facts.boardIsEmpty,
    nobodyWatches: ({ event }) => event.facts.isUnattended,
    wasAskedBefore: ({ context }) => context.wasAsked,
    isTheUser: (_, { caller }: Signal<'END_TURN'>) => caller.agent === USER,
    isTheLead: (_, { caller }: Signal<'END_TURN'>) => caller.agent === LEAD,
    hasAResultToRead: (_, { besideNews = false }: Signal<'END_TURN'>) => besideNews,
    givesUp: (_, { givesUp = false }: Signal<'END_TURN'>) => givesUp,
    hasGivenUp: ({ context }) => context.hasGivenUp === true,
    isFromTheUser: (_, { draft }: Signal<'MAIL'>) => draft.from === USER,
  },

  actions: {
    tellGoal: outbox(({ event }) => send(turn, { type: 'TELL', text: event.facts.opening ?? '' })),
    wake: outbox(() => send(turn, { type: 'WAKE' })),
    stopTurn: outbox(() => send(turn, { type: 'STOP' })),
    acknowledge: outbox((_, { caller }: Signal<'END_TURN'>) =>
      answer(caller, { interrupted: true }),
    ),
    pointToResults: outbox((_, { caller }: Signal<'END_TURN'>) => refuse(caller, READ_FIRST)),
    letWait: outbox((_, { caller, text }: Signal<'END_TURN'>) => [
      answer(caller, { ended: true }),
      ...(text ? said(text) : []),
    ]),

    putInInbox: outbox((_, { event, choice }: Chosen<Signal<'MAIL'>, Urgency>) =>
      putInInbox(LEAD, turn, event, choice),
    ),
    keepUsersWords: outbox(({ event: { facts } }, { draft }: Signal<'MAIL'>) =>
      draft.from === USER
        ? keep(
            'followUps',
            clip(`${facts.followUps}\n\n${draft.content}`.trim(), LONGEST_FOLLOW_UPS),
          )
        : [],
    ),
    keepAsDeadLetter: outbox((_, { draft }: Signal<'MAIL'>) => keepAsDeadLetter(LEAD, [draft])),
    handOverMail: outbox(({ event }, { caller, limit }: Signal<'READ_MAIL'>) => {
      const letters = event.facts.letters.slice(0, limit);
      return [...take(LEAD, letters), answer(caller, { letters })];
    }),
    remindOfPlans: outbox(({ event }) =>
      event.facts.unreviewed.map((gate) => send(gate, { type: 'OVERLOOKED' })),
    ),

    speak: outbox(
      ({ context, event: { facts } }, { text, hasCalledTools }: Signal<'TURN_ENDED'>) => {
        // A "yes" to the question must not take the place of the answer.
        const earlier = context.wasAsked && !hasCalledTools ? facts.summary : undefined;
        if (!text || text === earlier) return [];

        return said(text, earlier ? `${earlier}\n\n${text}` : text);
      },
    ),
    askIfThatIsAll: outbox(() => send(turn, { type: 'TELL', text: IS_THAT_ALL })),
    markAsked: assign({ wasAsked: true }),
    reportFailure: outbox((_, { reason }: Signal<'TURN_FAILED'>) =>
      publish({ type: 'teammate_error', from: LEAD, message: reason }),
    ),
    markGivenUp: assign({ hasGivenUp: true }),
    takeUpAgain: assign({ hasGivenUp: false }),
    markFailed: assign({ failed: true }),
    markSound: assign({ failed: false }),
  },
});
