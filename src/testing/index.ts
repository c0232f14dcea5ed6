/** `partitur/testing`: the scripted model, the model checker and the simulation. */

export * from './scripted-model/index.ts';
