import { and, withEvent } from '../shared/with-event.ts';
import { approvalSetup } from './setup.ts';

export const approvalMachine = approvalSetup.createMachine({
  id: 'approval',
  description:
    'A team proposal, or a request for a call or a host. No text can grant one: only the user.',
  context: ({ input }) => ({ ...input, spawned: [] }),
  initial: 'drafted',

  states: {
    drafted: {
      description: 'Its scope is fixed from here on.',
      on: { ASK: { target: 'pending', actions: withEvent('announce') } },
    },

    pending: {
      description: 'Waits for the user, unless the flags of the run already decide it.',
      tags: ['moving', 'asking'],
      always: [
        { guard: 'isTheUsersOwnProposal', target: 'granted', actions: 'adoptAllCommands' },
        {
          description: '--team approves the headcount alone: nobody has read the commands.',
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
          description: "A request's rule always covers it, so allowing the rule settles it.",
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
      description: 'Good for the members or the one operation that it names, once each.',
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

    used: { description: 'Spent. It cannot be stretched or used again.', type: 'final' },

    denied: {
      description: 'The asker hears why.',
      type: 'final',
      entry: [{ type: 'announceDecision', params: 'denied' }, 'explainDenial'],
    },

    expired: {
      description: 'Withdrawn, or not answered or used in time.',
      type: 'final',
      entry: { type: 'announceDecision', params: 'expired' },
    },
  },
});
