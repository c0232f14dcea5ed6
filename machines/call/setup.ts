import { setup } from 'xstate';
import { at } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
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
import {
  blockedByHook,
  CALL_ERRORS,
  deniedByRule,
  noSandbox,
  objectionAfter,
  POST_HOOK_LOST,
  stoppedByHook,
  withRemarks,
} from './wording.ts';

function workOf({ caller, name, vetted, input: given }: CallContext) {
  const input = vetted?.input ?? given;
  return { agent: caller.agent, call: caller.call, name, ...(input && { input }) };
}

function answerWith(
  { caller, vetted, images }: CallContext,
  result: string,
  isError: boolean,
  remark?: string,
) {
  return reply(caller, withRemarks(result, [vetted?.text, remark]), isError, images);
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
    agentRunsItItself: ({ context }) => context.isOnlyAsked === true,
    onlyReadsTheRun: ({ context }) => context.effect === 'query',
    hasSideEffects: ({ context }) => hasSideEffects(context.effect),
    needsARule: ({ context }) => context.effect === 'command',
    holdsALease: ({ event }) => event.facts.place !== null,
    roleAllowsTool: ({ event }) => event.facts.roleAllowsTool,
    userDeniesTool: ({ event }) => event.facts.userDeniesTool,
    // A subagent shares its parent's worktree, but only to read it.
    mayWrite: ({ context: { caller, member }, event: { facts } }) =>
      facts.place !== null && 'lease' in facts.place && caller.agent === member,
    planGateIsOpen: ({ event }) => event.facts.gateIsOpen,
    rulesAllow: (_, { verdict }: Signal<'JUDGED'>) => verdict === 'allow',
    rulesDeny: (_, { verdict }: Signal<'JUDGED'>) => verdict === 'deny',
    sandboxIsMissing: (_, { verdict }: Signal<'JUDGED'>) => verdict === 'noSandbox',
    someoneWillAnswer: ({ event }) => event.facts.someoneWillAnswer,
    hasPreHook: ({ event }) => event.facts.hasPreHook,
    hasPostHook: ({ event }) => event.facts.hasPostHook,
    hookAgrees: (_, { decision }: Signal<'HOOKED'>) => decision === 'go',
    hookAsks: (_, { decision }: Signal<'HOOKED'>) => decision === 'ask',
    hookStopsTheRun: (_, { decision }: Signal<'HOOKED'>) => decision === 'stop',
    toolSucceeded: (_, { isError }: Signal<'FINISHED'>) => !isError,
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
    judge: outbox(({ context }) => {
      const asks = context.vetted?.decision === 'ask' && { hookAsks: context.vetted.text };
      const { isOnlyAsked } = context;
      return start({
        kind: 'tool.judge',
        ...workOf(context),
        ...asks,
        ...(isOnlyAsked && { isOnlyAsked }),
      });
    }),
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
    permit: outbox(({ context }) => reply(context.caller, '', false)),
    passOnResult: outbox(({ context }, { text, isError, images }: Signal<'FINISHED'>) =>
      answerWith({ ...context, images }, text, isError),
    ),

    runPreHooks: outbox(({ context, event: { facts } }) =>
      startOnce({ kind: 'tool.preHook', ...workOf(context), place: facts.place }),
    ),
    noteVetting: assign({
      vetted: (_, { decision, text, input }: Signal<'HOOKED'>) => ({
        decision,
        text,
        ...(input && { input }),
      }),
    }),
    refuseForHook: outbox(({ context, event }, { text }: Signal<'HOOKED'>) => {
      const { caller, member, name, summary } = context;
      const reason = blockedByHook(text);
      const about = { from: member, task: event.facts.task ?? undefined };

      return [
        publish({ type: 'call_denied', ...about, tool: name, summary, reason }),
        reply(caller, deniedByRule(reason), true),
      ];
    }),
    pauseForHook: outbox((_, { text }: Signal<'HOOKED'>) =>
      send(at.run, { type: 'PAUSE', reason: 'blocked', message: stoppedByHook(text) }),
    ),
    keepResult: assign((_, { text, images }: Signal<'FINISHED'>) => ({
      result: text,
      ...(images && { images }),
    })),
    runPostHooks: outbox(({ context, event: { facts } }) =>
      startOnce({
        kind: 'tool.postHook',
        ...workOf(context),
        place: facts.place,
        result: context.result ?? '',
      }),
    ),
    passOnWithRemarks: outbox(({ context }, { text }: Signal<'HOOKED'>) =>
      answerWith(context, context.result ?? '', false, text),
    ),
    // As a failure, it holds back a hand-in of the same response until the agent has read it.
    passOnWithObjection: outbox(({ context }, { text }: Signal<'HOOKED'>) =>
      answerWith(context, context.result ?? '', true, objectionAfter(text)),
    ),
    passOnWithoutHook: outbox(({ context }) =>
      answerWith(context, context.result ?? '', false, POST_HOOK_LOST),
    ),

    abandon: outbox(() => ({ type: 'abandon' })),
  },
});
