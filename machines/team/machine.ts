import { and, not, withEvent } from '../shared/with-event.ts';
import { teamSetup } from './setup.ts';

export const teamMachine = teamSetup.createMachine({
  id: 'team',
  description: 'The roster and the post. The sender is always the caller, never part of the text.',
  initial: 'open',

  states: {
    open: {
      description: 'Only the Lead proposes or broadcasts. Mail goes only to those who can read it.',
      on: {
        PROPOSE: [
          {
            guard: and(['callerIsInCharge', 'namesAreUsable', 'modelsMayBeChosen']),
            actions: withEvent('openApproval'),
          },
          {
            guard: and(['callerIsInCharge', 'namesAreUsable']),
            actions: { type: 'refuse', params: 'model' },
          },
          { guard: 'callerIsInCharge', actions: { type: 'refuse', params: 'name' } },
          { actions: { type: 'refuse', params: 'caller' } },
        ],
        SEND: [
          { guard: not('callerIsAMember'), actions: { type: 'refuse', params: 'caller' } },
          {
            guard: and(['recipientCanRead', 'isTheUser']),
            actions: [withEvent('deliver', { mayInterrupt: true }), 'reportProgress'],
          },
          {
            guard: 'recipientCanRead',
            actions: withEvent('deliver', { mayInterrupt: false }),
          },
          { actions: { type: 'refuse', params: 'recipient' } },
        ],
        BROADCAST: [
          { guard: 'callerIsInCharge', actions: withEvent('deliverToAll') },
          { actions: { type: 'refuse', params: 'caller' } },
        ],
      },
    },
  },
});
