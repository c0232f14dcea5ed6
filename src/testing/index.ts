/** `partitur/testing`: the scripted model, the model checker, the simulation and generated tests. */

export * from '../verify/index.ts';
export * from './paths/index.ts';
export * from './scripted-model/index.ts';
