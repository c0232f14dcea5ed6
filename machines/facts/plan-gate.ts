import type { PlanGateContext } from '../plan-gate.setup.ts';
import type { View } from '../vocabulary/view.ts';

export interface PlanGateFacts {
  /** The owner has an unread direct message or shutdown request. */
  ownerIsAddressed: boolean;
}

export function planGateFacts(view: View, { owner }: PlanGateContext): PlanGateFacts {
  return {
    ownerIsAddressed: view
      .inbox(owner)
      .letters.some(
        ({ type, urgency }) => urgency === 'now' && ['message', 'shutdown_request'].includes(type),
      ),
  };
}
