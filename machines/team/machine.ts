import { and, not, withEvent } from '../shared/with-event.ts';
import { teamSetup } from './setup.ts';

export const teamMachine = teamSetup.createMachine({
  id: 'team',
  description:
    "Checks team proposals and delivers messages. The runtime sets each message's sender.",
  initial: 'open',

  states: {
    open: {
      description:
        'Only the Lead and the user propose a team or broadcast. Mail goes only to members who have not stopped.',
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
