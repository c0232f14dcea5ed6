import { assign, setup } from 'xstate';
import { at } from '../shared/addresses.ts';
import { hasSideEffects } from '../shared/calls.ts';
import {
  type Directive,
  outbox,
  publish,
  reply,
  send,
  spawn,
  start,
  startOnce,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { CallContext, CallEvent, CallInput } from './types.ts';
import { CALL_ERRORS, deniedByRule, noSandbox } from './wording.ts';

function workOf({ caller, name }: CallContext) {
  return { agent: caller.agent, call: caller.call, name };
}

export const callSetup = setup({
  types: {
    input: {} as CallInput,
    context: {} as CallContext,
    events: {} as CallEvent,
    emitted: {} as Directive,
  },

  guards: {
    toolIsOffered: ({ context }) => context.offered,
    onlyReadsTheRun: ({ context }) => context.effect === 'query',
    hasSideEffects: ({ context }) => hasSideEffects(context.effect),
    needsARule: ({ context }) => context.effect === 'command',
    holdsALease: ({ event }) => event.facts.place !== null,
    roleAllowsTool: ({ event }) => event.facts.roleAllowsTool,
    // A subagent shares its parent's worktree, but only to read it.
    mayWrite: ({ context: { caller, member }, event: { facts } }) =>
      facts.place !== null && 'lease' in facts.place && caller.agent === member,
    planGateIsOpen: ({ event }) => event.facts.gateIsOpen,
    rulesAllow: (_, { verdict }: Signal<'JUDGED'>) => verdict === 'allow',
    rulesDeny: (_, { verdict }: Signal<'JUDGED'>) => verdict === 'deny',
    sandboxIsMissing: (_, { verdict }: Signal<'JUDGED'>) => verdict === 'noSandbox',
    someoneWillAnswer: ({ event }) => event.facts.someoneWillAnswer,
    grantMatches: ({ context }, { digest }: Signal<'PERMITTED'>) => digest === context.digest,
  },

  actions: {
    fail: outbox(({ context }, error: keyof typeof CALL_ERRORS) =>
      reply(context.caller, CALL_ERRORS[error], true),
    ),
    explainDenial: outbox(({ context }, denial: Signal<'JUDGED' | 'DENIED'>) => {
      if (denial.type === 'DENIED') return reply(context.caller, denial.text, true);

      const reason = denial.verdict === 'deny' ? denial.reason : '';
      return reply(context.caller, deniedByRule(reason), true);
    }),
    announceDenial: outbox(
      ({ context: { member, name, summary }, event }, judged: Signal<'JUDGED'>) => {
        if (judged.verdict !== 'deny') return [];

        const about = { from: member, task: event.facts.task ?? undefined };
        return publish({
          type: 'call_denied',
          ...about,
          tool: name,
          summary,
          reason: judged.reason,
        });
      },
    ),
    judge: outbox(({ context }) => start({ kind: 'tool.judge', ...workOf(context) })),
    pauseRun: outbox(({ context, event }) => {
      const message = noSandbox(context, 'problem' in event ? event.problem : undefined);
      return send(at.run, { type: 'PAUSE', reason: 'sandbox', message });
    }),

    noteRequest: assign({ approval: ({ event }) => event.facts.nextRequestId }),
    askPermission: outbox(
      ({ context: { self, caller, digest }, event }, judged: Signal<'JUDGED'>) => {
        if (!('operation' in judged)) return [];

        const { nextRequestId: id, task } = event.facts;
        const { operation, rule } = judged;
        return [
          spawn(at.approval(id), {
            id,
            caller,
            scope: { kind: 'permission', asker: self, task, digest, rule },
          }),
          send(at.approval(id), { type: 'ASK', question: { kind: 'permission', operation, rule } }),
        ];
      },
    ),
    useGrant: outbox(({ context: { approval } }) =>
      approval ? send(at.approval(approval), { type: 'USED' }) : [],
    ),
    withdrawRequest: outbox(({ context: { approval } }) =>
      approval ? send(at.approval(approval), { type: 'CANCEL' }) : [],
    ),

    run: outbox(({ context, event: { facts } }) => {
      const { member, name, summary } = context;
      const effect = { kind: 'tool.run' as const, ...workOf(context), place: facts.place };
      const task = facts.task ?? undefined;

      return [
        hasSideEffects(context.effect) ? startOnce(effect) : start(effect),
        publish({ type: 'task_progress', from: member, task, tool: name, summary }),
      ];
    }),
    passOnResult: outbox(({ context }, { text, isError }: Signal<'FINISHED'>) =>
      reply(context.caller, text, isError),
    ),
    abandon: outbox(() => ({ type: 'abandon' })),
  },
});
