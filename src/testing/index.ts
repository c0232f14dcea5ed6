/** `partitur/testing`: the scripted model, the model checker and the simulation. */

export * from '../verify/index.ts';
export * from './scripted-model/index.ts';
