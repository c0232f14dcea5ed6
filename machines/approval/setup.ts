import { setup } from 'xstate';
import { at, LEAD, RUNTIME, USER } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import type { Notices } from '../shared/events.ts';
import {
  answer,
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  refuse,
  send,
  spawn,
  take,
} from '../shared/outbox.ts';
import { withProposed } from '../shared/settings.ts';
import type { Signal } from '../shared/signals.ts';
import { membersOf } from './select.ts';
import type { ApprovalContext, ApprovalEvent, ApprovalFacts, ApprovalInput } from './types.ts';
import * as wording from './wording.ts';

const HOUR_MS = 3_600_000;

function about({ id, caller, scope }: ApprovalContext) {
  const task = scope.kind === 'permission' ? (scope.task ?? undefined) : undefined;
  return { approval: id, from: caller.agent, task };
}

/** Tells whoever waits for this decision that it is a no. */
function turnDown({ caller, scope }: ApprovalContext, text: string): Directive[] {
  if (scope.kind === 'team') return [refuse(caller, text)];
  return scope.kind === 'permission' ? [send(scope.asker, { type: 'DENIED', text })] : [];
}

/** The commands that a granted proposal hands the run. Unread, they are those that rules let run. */
function adoption({ scope }: ApprovalContext, { commands }: ApprovalFacts, isRead: boolean) {
  if (scope.kind !== 'team') return undefined;

  const reach = isRead ? { setup: 'network', check: 'contained' } : scope.policy;
  const check = reach.check === 'forbidden' ? null : scope.check;
  const setup =
    scope.setup === null || reach.setup === 'forbidden'
      ? null
      : { command: scope.setup, network: reach.setup === 'network' };

  const inForce = withProposed(commands, { setup, check }, isRead);
  return { setup, check, note: wording.commandsInForce(scope, inForce) };
}

function adoptCommands(context: ApprovalContext, facts: ApprovalFacts, isRead: boolean) {
  const { setup = null, check = null, note } = adoption(context, facts, isRead) ?? {};

  return [
    send(at.run, { type: 'ADOPT', setup, check, isRead }),
    answer(context.caller, { approval_id: context.id, note }),
  ];
}

export const approvalSetup = setup({
  types: {
    input: {} as ApprovalInput,
    context: {} as ApprovalContext,
    events: {} as ApprovalEvent,
    emitted: {} as Directive,
  },

  guards: {
    isTheUsersOwnProposal: ({ context }) => context.caller.agent === USER,
    isCoveredInAdvance: ({ context, event }) =>
      context.scope.kind === 'team' && context.scope.members.length <= event.facts.headcountLeft,
    isDeniedByDefault: ({ context, event }) =>
      context.scope.kind === 'permission' && !event.facts.someoneWillAnswer,
    isFromTheUser: (_, { caller }: Signal<'DECIDE'>) => caller.agent === USER,
    approves: (_, { approve }: Signal<'DECIDE'>) => approve,
    isForAHost: ({ context }) => context.scope.kind === 'host',
    runIsClosing: ({ event }) => !event.facts.runTakesMembers,
    isAProposal: ({ context }) => context.scope.kind === 'team',
    // Set-up runs many times, so a yes to a host is always a yes to its rule.
    allowsThePattern: ({ context }, { remember }: Signal<'DECIDE'>) =>
      remember || context.scope.kind === 'host',
    offeredThisRule: ({ context: { scope } }, { rule }: Signal<'ALLOW'>) =>
      scope.kind !== 'team' && scope.rule === rule,
    askerIsAddressed: ({ event }) => event.facts.fromUser.length > 0 || event.facts.isAskedToStop,

    callerIsInCharge: (_, { caller }: Signal<'SPAWN'>) => [LEAD, USER].includes(caller.agent),
    namesThisMember: ({ context }, { name }: Signal<'SPAWN'>) =>
      membersOf(context).some((member) => member.name === name),
    nameIsFree: ({ event }) => event.facts.nameIsFree,
    runTakesMembers: ({ event }) => event.facts.runTakesMembers,
    isTheLastMember: ({ context }) => context.spawned.length + 1 >= membersOf(context).length,
  },

  delays: { patience: 24 * HOUR_MS, lifetime: HOUR_MS },

  actions: {
    announce: outbox(({ context }, { question }: Signal<'ASK'>) => {
      const { id, caller } = context;
      return [
        keep('question', question, id),
        publish({ type: 'approval_requested', ...about(context), ...question }),
        send(caller.replyTo, { type: 'WAIT', on: at.approval(id) }),
      ];
    }),
    announceDecision: outbox(
      ({ context, event }, decision: Notices['approval_decided']['decision']) => {
        const by = event.type === 'DECIDE' || event.type === 'ALLOW' ? USER : RUNTIME;
        const isRead = by === USER || context.caller.agent === USER;
        const note = decision === 'granted' && adoption(context, event.facts, isRead)?.note;
        const notice = publish({
          type: 'approval_decided',
          ...about(context),
          kind: context.scope.kind === 'team' ? 'team' : 'permission',
          decision,
          by,
          ...(note && { note }),
        });
        if (context.scope.kind === 'team') return notice;

        // The Lead can do nothing about a request, so its copy waits for the outcome.
        const content = wording.copyForLead(event.facts.operation, decision, by === USER);
        const copy = { from: context.caller.agent, request: context.id, content };
        return [notice, mail(LEAD, { type: 'permission_request', ...copy })];
      },
    ),
    acknowledge: outbox(({ context }, { caller }: Signal<'DECIDE'>) => [
      answer(caller, { decided: context.id }),
      send(at.run, { type: 'PROGRESS' }),
    ]),

    adoptAllCommands: outbox(({ context, event }) => adoptCommands(context, event.facts, true)),
    adoptWhatRulesAllow: outbox(({ context, event }) => adoptCommands(context, event.facts, false)),
    allowPattern: outbox(({ context: { scope } }) =>
      scope.kind !== 'team' && scope.rule
        ? send(at.run, { type: 'ALLOW', rule: scope.rule, forSetup: scope.kind === 'host' })
        : [],
    ),
    permit: outbox(({ context: { scope } }) =>
      scope.kind === 'permission'
        ? send(scope.asker, { type: 'PERMITTED', digest: scope.digest })
        : [],
    ),

    // No agent asks for a host, so a note on that goes to the Lead.
    passOnNote: outbox(({ context: { id, caller, scope } }, { feedback }: Signal<'DECIDE'>) =>
      feedback
        ? mail(scope.kind === 'host' ? LEAD : caller.agent, {
            type: 'message',
            from: USER,
            request: id,
            content: wording.approvedWith(scope, feedback),
          })
        : [],
    ),

    explainDenial: outbox(({ context, event }) =>
      turnDown(
        context,
        event.type === 'DECIDE' ? wording.denied(event.feedback) : wording.NOBODY_TO_ASK,
      ),
    ),
    explainExpiry: outbox(({ context }) => turnDown(context, wording.UNANSWERED)),
    answerWithTheUsersWords: outbox(({ context, event: { facts } }) => [
      ...take(context.caller.agent, facts.fromUser),
      ...turnDown(context, wording.withdrawn(facts.fromUser)),
    ]),
    // A permission's call answers for itself when it is cancelled.
    explainCancellation: outbox(({ context }) =>
      context.scope.kind === 'team' ? turnDown(context, wording.withdrawn([])) : [],
    ),

    spawnTeammate: outbox(
      ({ context, event: { facts } }, { name, prompt, task, caller }: Signal<'SPAWN'>) => {
        const member = membersOf(context).find((candidate) => candidate.name === name);
        if (!member) throw new Error(`${context.id} does not name ${name}.`);

        return [
          spawn(at.teammate(name), {
            ...member,
            model: member.model ?? facts.model,
            team: context.id,
            slot: facts.nextSlot,
          }),
          send(at.member(name), { type: 'JOIN', prompt, task, asker: caller }),
        ];
      },
    ),
    refuseSpawn: outbox(({ context, event }, { caller }: Signal<'SPAWN'>) => {
      const reason = event.facts.runTakesMembers
        ? wording.cannotSpawn(membersOf(context), context.spawned)
        : wording.CLOSING;
      return refuse(caller, reason);
    }),
    countMember: assign({
      spawned: ({ context }, { name }: Signal<'JOINED'>) => [...context.spawned, name],
    }),
  },
});
