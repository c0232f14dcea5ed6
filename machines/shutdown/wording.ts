import { LEAD } from '../shared/addresses.ts';
import type { ShutdownContext } from './types.ts';

export function shutdownRequest({ by, graceMs }: ShutdownContext): string {
  const choices =
    by === LEAD
      ? 'Finish your task now, or call respond_shutdown to approve, or to reject with a reason.'
      : 'Finish your task now, or call respond_shutdown to approve. This request cannot be rejected.';

  return `Please stop. ${choices} After ${Math.round(graceMs / 1000)} seconds you are stopped anyway. Unfinished work is saved, and the task returns to the board.`;
}
