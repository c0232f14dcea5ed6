import type { ScriptedScenario } from '../scenario.ts';
import { batchScenarios } from './batch.ts';
import { conflictScenarios } from './conflicts.ts';
import { followUpScenarios } from './follow-up.ts';
import { hookScenarios } from './hooks.ts';
import { modelScenarios } from './models.ts';
import { permissionScenarios } from './permissions.ts';
import { programScenarios } from './programs.ts';
import { providerScenarios } from './providers.ts';
import { runScenarios } from './run.ts';
import { taskScenarios } from './tasks.ts';
import { teamScenarios } from './team.ts';
import { verdictScenarios } from './verdict.ts';

/** Between them, these take every transition of the built-in charts. */
export const scriptedScenarios: Record<string, ScriptedScenario> = {
  ...taskScenarios,
  ...conflictScenarios,
  ...teamScenarios,
  ...permissionScenarios,
  ...hookScenarios,
  ...verdictScenarios,
  ...batchScenarios,
  ...runScenarios,
  ...providerScenarios,
  ...modelScenarios,
  ...followUpScenarios,
  ...programScenarios,
};
