import { and, not, or, withEvent } from '../shared/with-event.ts';
import { callSetup } from './setup.ts';

export const callMachine = callSetup.createMachine({
  id: 'call',
  description:
    'One tool call, on its way through the lease, the plan gate, the hooks and the rules.',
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
            guard: or([not('roleAllowsTool'), 'userDeniesTool']),
            target: 'answered',
            actions: { type: 'fail', params: 'notInRole' },
          },
          { guard: and(['hasPreHook', not('hasSideEffects')]), target: 'vetting' },
          { guard: and(['hasPreHook', 'mayWrite', 'planGateIsOpen']), target: 'vetting' },
          { guard: not('hasSideEffects'), target: 'running' },
          { guard: 'needsARule', target: 'gated.judging' },
          { target: 'gated.cleared' },
        ],
      },
    },

    vetting: {
      description:
        "The user's PreToolUse hooks may refuse or rewrite the call. They open none of the gates after them.",
      entry: 'runPreHooks',
      on: {
        HOOKED: [
          {
            guard: and(['hookAgrees', not('hasSideEffects')]),
            target: 'running',
            actions: withEvent('noteVetting'),
          },
          {
            guard: and(['hookAgrees', not('needsARule')]),
            target: 'gated.cleared',
            actions: withEvent('noteVetting'),
          },
          {
            description: 'Reads run together, so none of them can wait for the user.',
            guard: and(['hasSideEffects', or(['hookAgrees', 'hookAsks'])]),
            target: 'gated.judging',
            actions: withEvent('noteVetting'),
          },
          {
            guard: withEvent('hookStopsTheRun'),
            target: 'answered',
            actions: [withEvent('pauseForHook'), withEvent('refuseForHook')],
          },
          { target: 'answered', actions: withEvent('refuseForHook') },
        ],
        LOST: { target: 'answered', actions: { type: 'fail', params: 'hookWasLost' } },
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
              { guard: withEvent('rulesAllow'), target: 'cleared' },
              {
                guard: withEvent('rulesDeny'),
                target: '#call.answered',
                actions: [withEvent('announceDenial'), withEvent('explainDenial')],
              },
              { guard: and(['sandboxIsMissing', not('someoneWillAnswer')]), target: 'held' },
              { target: 'asking', actions: ['noteRequest', withEvent('askPermission')] },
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
          on: {
            PERMITTED: { guard: withEvent('grantMatches'), target: 'cleared' },
            DENIED: { target: '#call.answered', actions: withEvent('explainDenial') },
          },
        },
        cleared: {
          description: 'The rules are satisfied.',
          always: [
            {
              guard: and(['mayWrite', 'planGateIsOpen', 'agentRunsItItself']),
              target: '#call.answered',
              actions: ['useGrant', 'permit'],
            },
            {
              guard: and(['mayWrite', 'planGateIsOpen']),
              target: '#call.running',
              actions: 'useGrant',
            },
          ],
        },
      },
    },

    running: {
      description: 'After a crash a read runs again. A write or a command never does.',
      entry: 'run',
      on: {
        FINISHED: [
          {
            guard: and(['hasPostHook', 'toolSucceeded']),
            target: 'inspecting',
            actions: withEvent('keepResult'),
          },
          { target: 'answered', actions: withEvent('passOnResult') },
        ],
        LOST: { target: 'answered', actions: { type: 'fail', params: 'outcomeUnknown' } },
      },
    },

    inspecting: {
      description: "The user's PostToolUse hooks see the result. They cannot undo the call.",
      entry: 'runPostHooks',
      on: {
        HOOKED: [
          {
            guard: withEvent('hookAgrees'),
            target: 'answered',
            actions: withEvent('passOnWithRemarks'),
          },
          {
            guard: withEvent('hookStopsTheRun'),
            target: 'answered',
            actions: [withEvent('pauseForHook'), withEvent('passOnWithObjection')],
          },
          { target: 'answered', actions: withEvent('passOnWithObjection') },
        ],
        LOST: { target: 'answered', actions: 'passOnWithoutHook' },
      },
    },

    answered: { description: 'The agent has exactly one result.', type: 'final' },
  },
});
