import { and, not, withEvent } from '../shared/with-event.ts';
import { callSetup } from './setup.ts';

export const callMachine = callSetup.createMachine({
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
        FINISHED: { target: 'answered', actions: withEvent('passOnResult') },
        LOST: { target: 'answered', actions: { type: 'fail', params: 'outcomeUnknown' } },
      },
    },

    answered: { description: 'The agent has exactly one result.', type: 'final' },
  },
});
