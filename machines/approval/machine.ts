import { and, withEvent } from '../shared/with-event.ts';
import { approvalSetup } from './setup.ts';

export const approvalMachine = approvalSetup.createMachine({
  id: 'approval',
  description:
    "A request to start a team, to make one tool call, or to let set-up reach a host. Only the user or the run's flags can grant it.",
  context: ({ input }) => ({ ...input, spawned: [] }),
  initial: 'drafted',

  states: {
    drafted: {
      description: 'The request exists, and what it covers can no longer change.',
      on: { ASK: { target: 'pending', actions: withEvent('announce') } },
    },

    pending: {
      description: 'Waits for the user, unless the flags of the run already decide it.',
      tags: ['moving', 'asking'],
      always: [
        { guard: 'isTheUsersOwnProposal', target: 'granted', actions: 'adoptAllCommands' },
        {
          description:
            '--team approves only the number of teammates, since nobody has read the proposed commands.',
          guard: 'isCoveredInAdvance',
          target: 'granted',
          actions: 'adoptWhatRulesAllow',
        },
        { guard: 'isDeniedByDefault', target: 'denied' },
        { guard: and(['isForAHost', 'runIsClosing']), target: 'denied' },
      ],
      after: { patience: { target: 'expired', actions: 'explainExpiry' } },
      on: {
        RECONSIDER: [
          {
            description: 'The set-up runs again under the new flags, and asks again if it must.',
            guard: 'isForAHost',
            target: 'expired',
          },
          { description: 'The run was resumed, perhaps with new flags.', target: 'pending' },
        ],
        DECIDE: [
          {
            guard: and(['isFromTheUser', 'approves', 'isAProposal']),
            target: 'granted',
            actions: [withEvent('acknowledge'), 'adoptAllCommands', withEvent('passOnNote')],
          },
          {
            guard: and(['isFromTheUser', 'approves', 'allowsThePattern']),
            target: 'granted',
            actions: [withEvent('acknowledge'), 'allowPattern', 'permit', withEvent('passOnNote')],
          },
          {
            guard: and(['isFromTheUser', 'approves']),
            target: 'granted',
            actions: [withEvent('acknowledge'), 'permit', withEvent('passOnNote')],
          },
          {
            guard: withEvent('isFromTheUser'),
            target: 'denied',
            actions: withEvent('acknowledge'),
          },
        ],
        ALLOW: {
          description: 'The user has allowed the rule that this request offered.',
          guard: withEvent('offeredThisRule'),
          target: 'granted',
          actions: 'permit',
        },
        MAIL_WAITING: {
          guard: 'askerIsAddressed',
          target: 'expired',
          actions: 'answerWithTheUsersWords',
        },
        CANCEL: { target: 'expired', actions: 'explainCancellation' },
      },
    },

    granted: {
      description:
        'The approval can be used once for each member, or for the one call, that it names.',
      entry: { type: 'announceDecision', params: 'granted' },
      always: { description: 'The host has become a rule.', guard: 'isForAHost', target: 'used' },
      after: { lifetime: 'expired' },
      on: {
        SPAWN: [
          {
            guard: and(['callerIsInCharge', 'namesThisMember', 'nameIsFree', 'runTakesMembers']),
            actions: withEvent('spawnTeammate'),
          },
          { guard: withEvent('callerIsInCharge'), actions: withEvent('refuseSpawn') },
        ],
        JOINED: [
          { guard: 'isTheLastMember', target: 'used', actions: withEvent('countMember') },
          { actions: withEvent('countMember') },
        ],
        USED: 'used',
        CANCEL: 'expired',
      },
    },

    used: { description: 'The approval is used up.', type: 'final' },

    denied: {
      description: 'The request was denied, and the agent that asked is told why.',
      type: 'final',
      entry: [{ type: 'announceDecision', params: 'denied' }, 'explainDenial'],
    },

    expired: {
      description: 'The request was withdrawn, or was not answered or used in time.',
      type: 'final',
      entry: { type: 'announceDecision', params: 'expired' },
    },
  },
});
