/** `partitur/testing`: the scripted model, the model checker, the simulation and generated tests. */

export type { ChartModules } from '../../machines/chart-modules.ts';
export * from '../verify/index.ts';
export * from './paths/index.ts';
export * from './scripted-model/index.ts';
