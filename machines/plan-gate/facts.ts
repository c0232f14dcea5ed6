import type { View } from '../shared/view.ts';
import type { PlanGateContext, PlanGateFacts } from './types.ts';

export function planGateFacts(view: View, { owner }: PlanGateContext): PlanGateFacts {
  return {
    ownerIsAddressed: view
      .inbox(owner)
      .letters.some(
        ({ type, urgency }) => urgency === 'now' && ['message', 'shutdown_request'].includes(type),
      ),
  };
}
