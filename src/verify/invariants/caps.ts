import { at } from '../../../machines/shared/addresses.ts';
import { all, runIs, settingsOf } from '../../../machines/shared/select.ts';
import { callsInFlight, worstCaseOf } from '../surroundings/model.ts';
import type { Invariant } from './invariant.ts';

export const capInvariants: Invariant[] = [
  {
    name: 'guarantee 18: spend, calls in flight and tasks stay within their caps',
    state({ world, spent }) {
      const { budget, concurrency, maxTasks } = settingsOf(world);
      const calls = callsInFlight(world).map((call) => worstCaseOf(world, call));
      const exposure = calls.reduce((sum, usd) => sum + usd, spent);

      // The user may lower the budget past what is spent. Then no call may be made.
      if (calls.length > 0 && exposure > budget) {
        return `The run can cost $${exposure}, and its budget is $${budget}.`;
      }
      if (calls.length > concurrency) return `${calls.length} model calls are in flight.`;
      return all(world, 'task').length > maxTasks && `There are more than ${maxTasks} tasks.`;
    },
  },

  {
    name: 'guarantee 18: a run with a timeout never goes on without a deadline',
    state({ world }) {
      if (settingsOf(world).timeoutMs === null || !runIs(world, 'running')) return false;

      const isTimed = [...world.timers.keys()].some((id) => id.includes(`${at.limiter}.time.`));
      return !isTimed && 'The run goes on, and no deadline is set.';
    },
  },
];
