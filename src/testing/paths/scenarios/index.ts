import type { ScriptedScenario } from '../scenario.ts';
import { followUpScenarios } from './follow-up.ts';
import { modelScenarios } from './models.ts';
import { permissionScenarios } from './permissions.ts';
import { providerScenarios } from './providers.ts';
import { runScenarios } from './run.ts';
import { taskScenarios } from './tasks.ts';
import { teamScenarios } from './team.ts';
import { verdictScenarios } from './verdict.ts';

/** Between them, these take every transition of the built-in charts. */
export const scriptedScenarios: Record<string, ScriptedScenario> = {
  ...taskScenarios,
  ...teamScenarios,
  ...permissionScenarios,
  ...verdictScenarios,
  ...runScenarios,
  ...providerScenarios,
  ...modelScenarios,
  ...followUpScenarios,
};
