import type { PauseReason } from '../shared/events.ts';
import type { Fault } from '../shared/model.ts';

export const REPLY_WAS_CUT =
  'Your last response ran past the output limit and was discarded; none of its calls ran. Try again, in smaller steps if you can.';

export const REPEATED_FAILURE = 'The same tool call failed five times in a row.';

export const TASK_BUDGET_SPENT = 'The task has used up its budget.';

export function pausedFor(reason: PauseReason, { message }: Fault): string {
  return reason === 'outage'
    ? `The model has been unavailable for too long. ${message} Run \`partitur resume\` once it is back.`
    : `${message} Then run \`partitur resume\`.`;
}
