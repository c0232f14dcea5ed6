import type { PlanGateContext } from './types.ts';

/** Each submission has its own id, so a review of an earlier one opens nothing. */
export function planRequestId({ task, attempt, submissions }: PlanGateContext): string {
  return `req_plan-${task}-${attempt}-${submissions}`;
}
