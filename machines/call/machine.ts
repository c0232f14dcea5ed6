import { and, not, or, withEvent } from '../shared/with-event.ts';
import { callSetup } from './setup.ts';

export const callMachine = callSetup.createMachine({
  id: 'call',
  description:
    "One tool call. It must pass the lease, the role, the user's hooks, the plan gate and the user's rules before it runs.",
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
      description:
        'The checks that apply depend on whether the tool reads, writes or runs a command.',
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
        "The user's PreToolUse hooks may refuse or rewrite the call. The later checks still apply.",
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
            description:
              'Only a write or a command can wait for the user, because reads run side by side.',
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
      description:
        'Until the call starts, it is refused if the agent loses its right to write or its plan gate shuts.',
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
          description: 'No sandbox works and nobody can be asked, so the run pauses.',
          tags: 'asking',
          entry: 'pauseRun',
          on: { RECONSIDER: 'judging' },
        },
        asking: {
          description: "Waits for the user's permission. Other agents go on working.",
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
      description:
        'The tool runs. After a crash a read runs again, but a write or a command does not.',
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

    answered: { description: "The agent has been given the call's result.", type: 'final' },
  },
});
