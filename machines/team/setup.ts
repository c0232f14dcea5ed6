import { setup } from 'xstate';
import { at, LEAD, USER } from '../shared/addresses.ts';
import { answer, type Directive, mail, outbox, refuse, send, spawn } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { Chosen } from '../shared/with-event.ts';
import type { TeamEvent } from './types.ts';
import { TEAM_REFUSALS } from './wording.ts';

export const teamSetup = setup({
  types: {
    events: {} as TeamEvent,
    emitted: {} as Directive,
  },

  guards: {
    callerIsInCharge: ({ event }) => [LEAD, USER].includes(event.caller.agent),
    callerIsAMember: ({ event }) =>
      event.caller.agent === USER || event.facts.members.includes(event.caller.agent),
    isTheUser: ({ event }) => event.caller.agent === USER,
    namesAreUsable: ({ event }) => event.facts.badName === null,
    modelsMayBeChosen: ({ event: { caller, facts } }) =>
      !facts.misfit && (caller.agent === USER || !facts.badModel),
    recipientCanRead: ({ event }) => event.facts.recipient !== null,
  },

  actions: {
    refuse: outbox(({ event }, reason: keyof typeof TEAM_REFUSALS) =>
      refuse(event.caller, TEAM_REFUSALS[reason](event)),
    ),

    openApproval: outbox(({ event: { facts } }, { proposal, caller }: Signal<'PROPOSE'>) => {
      const { rationale, ...terms } = proposal;
      const { members, budget, setup, check } = terms;
      const id = facts.nextRequestId;

      return [
        spawn(at.approval(id), { id, caller, scope: { kind: 'team', ...terms } }),
        send(at.approval(id), {
          type: 'ASK',
          question: { kind: 'team', members, rationale, budget_usd: budget, setup, check },
        }),
      ];
    }),

    deliver: outbox(
      (
        { event: { facts } },
        { event, choice }: Chosen<Signal<'SEND'>, { mayInterrupt: boolean }>,
      ) => {
        const { content, metadata, quiet, interrupt, caller } = event;
        const to = facts.recipient ?? '';
        const priority = quiet ? 'quiet' : undefined;

        return [
          send(at.member(to), {
            type: 'MAIL',
            draft: { type: 'message', from: caller.agent, content, metadata, priority },
            interrupt: choice.mayInterrupt && interrupt,
          }),
          answer(caller, { sent: to }),
        ];
      },
    ),
    reportProgress: outbox(() => send(at.run, { type: 'PROGRESS' })),
    deliverToAll: outbox(
      ({ event: { facts } }, { content, metadata, caller }: Signal<'BROADCAST'>) => {
        const recipients = facts.members.filter((name) => name !== LEAD);

        return [
          ...recipients.map((to) =>
            mail(to, { type: 'broadcast', from: caller.agent, content, metadata }),
          ),
          answer(caller, { sent: recipients }),
        ];
      },
    ),
  },
});
