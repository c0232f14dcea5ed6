import { and, assign, not, setup } from 'xstate';
import type { ApprovalInput } from './approval.setup.ts';
import type { CallFacts } from './facts/call.ts';
import { at } from './vocabulary/addresses.ts';
import { type ActionCall, type Caller, hasSideEffects } from './vocabulary/calls.ts';
import {
  as,
  type Directive,
  outbox,
  publish,
  reply,
  send,
  spawn,
  start,
  startOnce,
} from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';
import { CALL_ERRORS, deniedByRule, noSandbox } from './wording/call.ts';

export interface CallInput extends Omit<ActionCall, 'kind' | 'id'> {
  self: string;
  caller: Caller;
  /** Whose lease and role apply: the caller's, or for a subagent, its parent's. */
  member: string;
}

export interface CallContext extends CallInput {
  approval: string | null;
}

export type CallEvent = Delivered<
  'OPEN' | 'JUDGED' | 'PERMITTED' | 'DENIED' | 'RECONSIDER' | 'FINISHED' | 'LOST' | 'CANCEL',
  CallFacts
>;

function workOf({ caller, name }: CallContext) {
  return { agent: caller.agent, call: caller.call, name };
}

export const callMachine = setup({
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
    rulesAllow: ({ event }) => as(event, 'JUDGED').verdict === 'allow',
    rulesDeny: ({ event }) => as(event, 'JUDGED').verdict === 'deny',
    sandboxIsMissing: ({ event }) => as(event, 'JUDGED').verdict === 'noSandbox',
    someoneWillAnswer: ({ event }) => event.facts.someoneWillAnswer,
    grantMatches: ({ context, event }) => as(event, 'PERMITTED').digest === context.digest,
  },

  actions: {
    fail: outbox(({ context }, error: keyof typeof CALL_ERRORS) =>
      reply(context.caller, CALL_ERRORS[error], true),
    ),
    explainDenial: outbox(({ context, event }) => {
      if (event.type === 'DENIED') return reply(context.caller, event.text, true);

      const denied = event.type === 'JUDGED' && event.verdict === 'deny';
      return reply(context.caller, deniedByRule(denied ? event.reason : ''), true);
    }),
    announceDenial: outbox(({ context: { member, name, summary }, event }) => {
      const judged = as(event, 'JUDGED');
      if (judged.verdict !== 'deny') return [];

      const about = { from: member, task: event.facts.task ?? undefined };
      return publish({ type: 'call_denied', ...about, tool: name, summary, reason: judged.reason });
    }),
    judge: outbox(({ context }) => start({ kind: 'tool.judge', ...workOf(context) })),
    pauseRun: outbox(({ context, event }) => {
      const message = noSandbox(context, 'problem' in event ? event.problem : undefined);
      return send(at.run, { type: 'PAUSE', reason: 'sandbox', message });
    }),

    noteRequest: assign({ approval: ({ event }) => event.facts.nextRequestId }),
    askPermission: outbox(({ context: { self, caller, digest }, event }) => {
      const judged = as(event, 'JUDGED');
      if (!('operation' in judged)) return [];

      const { nextRequestId: id, task } = event.facts;
      const { operation, rule } = judged;
      return [
        spawn<ApprovalInput>(at.approval(id), {
          id,
          caller,
          scope: { kind: 'permission', asker: self, task, digest, rule },
        }),
        send(at.approval(id), { type: 'ASK', question: { kind: 'permission', operation, rule } }),
      ];
    }),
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
    passOnResult: outbox(({ context, event }) => {
      const { text, isError } = as(event, 'FINISHED');
      return reply(context.caller, text, isError);
    }),
    abandon: outbox(() => ({ type: 'abandon' })),
  },
}).createMachine({
  id: 'call',
  description: 'One tool call, on its way through the lease, the plan gate and the rules.',
  context: ({ input }) => ({ ...input, approval: null }),
  initial: 'screening',

  on: {
    CANCEL: {
      target: '.answered',
      actions: ['abandon', 'withdrawRequest', { type: 'fail', params: 'interrupted' }],
    },
  },

  states: {
    screening: {
      description: "The tool's effect class alone decides which gates apply.",
      on: {
        OPEN: [
          {
            guard: not('toolIsOffered'),
            target: 'answered',
            actions: { type: 'fail', params: 'notOffered' },
          },
          { guard: 'onlyReadsTheRun', target: 'running' },
          {
            guard: not('holdsALease'),
            target: 'answered',
            actions: { type: 'fail', params: 'noLease' },
          },
          {
            guard: not('roleAllowsTool'),
            target: 'answered',
            actions: { type: 'fail', params: 'notInRole' },
          },
          { guard: not('hasSideEffects'), target: 'running' },
          { guard: 'needsARule', target: 'gated.judging' },
          { target: 'gated.cleared' },
        ],
      },
    },

    gated: {
      description: 'The right to write and the plan gate must hold at every step up to the start.',
      initial: 'judging',
      always: [
        {
          guard: not('mayWrite'),
          target: 'answered',
          actions: ['abandon', 'withdrawRequest', { type: 'fail', params: 'readOnly' }],
        },
        {
          guard: not('planGateIsOpen'),
          target: 'answered',
          actions: ['abandon', 'withdrawRequest', { type: 'fail', params: 'planRequired' }],
        },
      ],
      states: {
        judging: {
          description: "The user's rules judge every part of the command.",
          entry: 'judge',
          on: {
            JUDGED: [
              { guard: 'rulesAllow', target: 'cleared' },
              {
                guard: 'rulesDeny',
                target: '#call.answered',
                actions: ['announceDenial', 'explainDenial'],
              },
              { guard: and(['sandboxIsMissing', not('someoneWillAnswer')]), target: 'held' },
              { target: 'asking' },
            ],
          },
        },
        held: {
          description: 'With no sandbox nothing runs unasked, so the run pauses.',
          tags: 'asking',
          entry: 'pauseRun',
          on: { RECONSIDER: 'judging' },
        },
        asking: {
          description: 'Only the user can grant this. Only the asker waits.',
          entry: ['noteRequest', 'askPermission'],
          on: {
            PERMITTED: { guard: 'grantMatches', target: 'cleared' },
            DENIED: { target: '#call.answered', actions: 'explainDenial' },
          },
        },
        cleared: {
          description: 'The rules are satisfied.',
          always: {
            guard: and(['mayWrite', 'planGateIsOpen']),
            target: '#call.running',
            actions: 'useGrant',
          },
        },
      },
    },

    running: {
      description: 'After a crash a read runs again. A write or a command never does.',
      entry: 'run',
      on: {
        FINISHED: { target: 'answered', actions: 'passOnResult' },
        LOST: { target: 'answered', actions: { type: 'fail', params: 'outcomeUnknown' } },
      },
    },

    answered: { description: 'The agent has exactly one result.', type: 'final' },
  },
});
