import { permissionScenarios } from './permissions.ts';
import { runScenarios } from './run.ts';
import { taskScenarios } from './tasks.ts';
import { teamScenarios } from './team.ts';

/** When a transition is reported as never taken, add the move that leads to it, or a scenario. */
export const scenarios = {
  ...taskScenarios,
  ...teamScenarios,
  ...permissionScenarios,
  ...runScenarios,
};
